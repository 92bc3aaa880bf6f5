import { Children, createContext, useContext, useEffect, useLayoutEffect, useRef, useState } from "react";
import { createPortal } from "react-dom";
import { formKey, keep, recall } from "./drafts.js";
import { entriesOf, useKeptFields, useRequest } from "./fields.js";
import { isPlainEnter } from "./keys.js";
import { copyText } from "./markup.jsx";
import { locale, t } from "./text.js";

const Opened = createContext(null);
const NO_DRAFT = {};
const EDGE_PX = 8;
const COPIED_MS = 1500;
const IN_VIEW_MS = 400;

/** Not after a tap, which would bring up the on-screen keyboard unasked. */
export function focusComposer(byKeyboard = false) {
  if (byKeyboard || matchMedia("(pointer: fine)").matches) document.querySelector("#composer").focus();
}

/** What may take the focus from a control in a dialog's list, nearest first. The composer is out of reach there. */
function heirsOf(control) {
  const item = control.closest("dialog li");
  const neighbours = [item?.nextElementSibling, item?.previousElementSibling].map((each) =>
    each?.querySelector("button"),
  );
  return [...neighbours, item?.closest("[tabindex]")].filter(Boolean);
}

/**
 * Shows its first child, and mounts one of the others while it is open. `names` names those others.
 * A click on a `data-opens="name"` element opens one, and an empty name closes it.
 * The `kept` one is a draft called `draftName`: until it is closed, it comes back with what was typed whenever this does.
 */
export function Opener({ names, kept, draftName, className, children }) {
  const [open, show] = useState("");
  const root = useRef(null);
  const origin = useRef(null);
  const [always, ...parts] = Children.toArray(children);
  const draftKey = formKey("", draftName);
  const isKept = () => Boolean(kept) && recall(draftKey, NO_DRAFT) !== NO_DRAFT;

  function setOpen(name) {
    if (kept && name === kept) keep(draftKey, recall(draftKey, {}));
    else if (kept && open === kept) keep(draftKey, null);
    show(name);
  }

  // The inspector draws the same rows.
  useLayoutEffect(() => void (isKept() && !root.current.closest(".replay") && show(kept)), []);
  useEffect(() => {
    if (!open) return void origin.current?.focus({ preventScroll: true });
    // The control that opened it may be gone by then, with the thing that it changed.
    const heirs = heirsOf(root.current);
    const pass = () => (heirs.length ? heirs.find((each) => each.isConnected)?.focus() : focusComposer());
    return () => setTimeout(() => document.activeElement === document.body && !isKept() && pass());
  }, [open]);

  function onClick({ target }) {
    const control = target.closest("[data-opens]");
    if (!control) return;
    if (!open) origin.current = control;
    setOpen(control.dataset.opens);
  }

  function onKeyDown(event) {
    if (!open || event.key !== "Escape") return;
    event.stopPropagation();
    event.preventDefault();
    setOpen("");
  }

  return (
    <div ref={root} className={className} data-open={open || undefined} onClick={onClick} onKeyDown={onKeyDown}>
      <Opened value={{ close: () => setOpen(""), origin, draftKey: open === kept && draftKey }}>
        {always}
        {parts[names.indexOf(open)]}
      </Opened>
    </div>
  );
}

/** A modal dialog in an Opener. As a `menu`, it stands by the control that opened it. */
export function Popup({ label, menu, className, children }) {
  const { close, origin } = useContext(Opened);
  const dialog = useRef(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element.showModal();
    element.querySelector("input")?.select();
    if (!menu) return;
    const by = origin.current.getBoundingClientRect();
    const { offsetWidth: width, offsetHeight: height } = element;
    const top = by.bottom + height + EDGE_PX < innerHeight ? by.bottom + 4 : by.top - height - 4;
    const left = by.left + width + EDGE_PX < innerWidth ? by.left : by.right - width;
    Object.assign(element.style, { top: `${Math.max(EDGE_PX, top)}px`, left: `${Math.max(EDGE_PX, left)}px` });
  }, []);

  function onKeyDown(event) {
    if (!menu) return;
    const items = [...dialog.current.querySelectorAll("a, button")];
    const at = items.indexOf(document.activeElement);
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    items.at(to % items.length)?.focus();
  }

  // Outside the list that holds the Opener: a dialog that is moved with its row stops being modal.
  return createPortal(
    <dialog
      ref={dialog}
      className={className}
      aria-label={label}
      onClose={close}
      onKeyDown={onKeyDown}
      onClick={({ target }) => menu && target === dialog.current && close()}
    >
      {children}
    </dialog>,
    document.body,
  );
}

/**
 * A form in an Opener. It closes once the server has accepted it. It sends its field called `text`, which starts as
 * `initial`, and the values of the other fields that were changed, unless nothing was.
 */
export function AskForm({ initial, replies, silence, onAsk, className, children }) {
  const { close, origin, draftKey } = useContext(Opened);
  const form = useRef(null);
  const untouched = useRef({});
  const { ask, waits, error, clearError } = useRequest(replies, silence);
  const field = () => form.current.elements.text;

  useLayoutEffect(() => {
    if (!field()) return;
    field().value = initial;
    untouched.current = entriesOf(form.current);
    if (origin.current) field().focus(); // but not when it comes back by itself
  }, []);
  const keepFields = useKeptFields(form, draftKey);

  async function onSubmit(event) {
    event.preventDefault();
    if (waits) return;
    const { text: [typed] = [""], ...others } = entriesOf(form.current);
    const text = typed.trimEnd();
    const changed = Object.entries(others).filter(([name, [value]]) => value !== untouched.current[name][0]);
    if (field() && text === initial.trimEnd() && !changed.length) return close();
    const isInRow = form.current.closest("[data-row]");
    if (
      !(await ask((ticket) => onAsk(ticket, text, Object.fromEntries(changed.map(([name, [value]]) => [name, value])))))
    )
      return;
    // A form that is sent from a row replaces that row, and with it the control that would get the focus back.
    if (isInRow) {
      origin.current = null;
      focusComposer();
    }
    close();
  }

  function onKeyDown(event) {
    if (event.target !== field() || !isPlainEnter(event)) return;
    event.preventDefault();
    form.current.requestSubmit();
  }

  return (
    <form
      ref={form}
      className={className}
      aria-busy={waits}
      onInput={() => {
        keepFields();
        clearError();
      }}
      {...{ onSubmit, onKeyDown }}
    >
      {children}
      {error && <p role="alert">{t(error)}</p>}
    </form>
  );
}

/** Copies `text`, or leaves the copying to `onCopy`, and shows for a moment that it did. */
export function CopyButton({ text, label, done, onCopy, ...props }) {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    const timer = copied && setTimeout(() => setCopied(false), COPIED_MS);
    return () => clearTimeout(timer);
  }, [copied]);
  const onClick = async () => setCopied((await (onCopy ? onCopy() : copyText(text))) !== false);
  const name = copied ? done : label;
  return (
    <button type="button" className="icon-button" aria-label={name} title={name} onClick={onClick} {...props}>
      <span className={`icon i-${copied ? "check" : "copy"}`} aria-hidden="true" />
    </button>
  );
}

/** Calls `onShown` if it stays mounted for a moment, which a row that is scrolled past does not. */
export function WhenShown({ subject, onShown }) {
  useEffect(() => {
    const timer = setTimeout(() => onShown(), IN_VIEW_MS);
    return () => clearTimeout(timer);
  }, [subject]);
  return null;
}

/** A moment (epoch seconds) in the page's language and the reader's time zone, with as much of the date as it needs. */
export function Moment({ at }) {
  // The first date that a page formats loads the locale's data, which the first paint should not wait for.
  const [words, setWords] = useState(() => (dateFormats.size ? wordsFor(at) : {}));
  useEffect(() => {
    const timer = setTimeout(() => setWords(wordsFor(at)), dateFormats.size ? 0 : 100);
    return () => clearTimeout(timer);
  }, [at]);
  return (
    <time dateTime={new Date(at * 1000).toISOString()} title={words.full}>
      {words.short}
    </time>
  );
}

const dateFormats = new Map();

function wordsFor(at) {
  const date = new Date(at * 1000);
  const now = new Date();
  const day = date.toDateString() === now.toDateString() ? {} : { month: "short", day: "numeric" };
  const parts =
    date.getFullYear() === now.getFullYear() ? { ...day, hour: "numeric", minute: "2-digit" } : { dateStyle: "medium" };
  return { short: formatted(date, parts), full: formatted(date, { dateStyle: "full", timeStyle: "short" }) };
}

function formatted(date, parts) {
  const key = JSON.stringify(parts);
  if (!dateFormats.has(key)) dateFormats.set(key, new Intl.DateTimeFormat(locale, parts));
  return dateFormats.get(key).format(date);
}
