import { useEffect, useLayoutEffect, useRef, useState } from "react";
import { useNavigate } from "react-router";
import { isMac, nextNumber, run, useCommand } from "./commands.js";
import { useThread } from "./composer.jsx";
import { choose } from "./preferences.jsx";

const PAUSE_MS = 120;

/** A modal dialog that `command` opens. Its children are mounted only while it is open. */
export function CommandDialog({ command, letter, children, ...attributes }) {
  const dialog = useRef(null);
  // A number for each opening, since the next may come before the `close` event of the last.
  const [opening, setOpening] = useState(0);
  useCommand(command, letter, () => {
    if (dialog.current?.open) dialog.current.close();
    else if (!document.querySelector("dialog:modal")) setOpening(nextNumber());
  });
  useLayoutEffect(() => void (opening && dialog.current.showModal()), [opening]);
  const onClick = ({ target }) =>
    (target === dialog.current || target.closest("[data-close]")) && dialog.current.close();
  return opening ? (
    <dialog
      {...attributes}
      key={opening}
      ref={dialog}
      onClose={() => setOpening((latest) => (latest === opening ? 0 : latest))}
      onClick={onClick}
      data-mac={isMac() || undefined}
    >
      {children}
    </dialog>
  ) : null;
}

/**
 * Drives a combobox and the options among its children. Those with `data-action` are filtered here, at once.
 * The others are the server's answer to question number `answered`.
 */
export function Combobox({ answered, version, onAsk, className, children }) {
  const root = useRef(null);
  const navigate = useNavigate();
  const thread = useThread();
  const [first] = useState(nextNumber);
  const [asked, setAsked] = useState({ number: first, typed: "" });
  const picked = useRef(null); // An option that the user moved to.
  const enterWaits = useRef(false);
  const isFresh = answered === asked.number;
  const field = () => root.current.querySelector("input");
  const options = () => [...root.current.querySelectorAll("[role=option]")].filter((each) => each.offsetParent);
  const active = () => (options().includes(picked.current) ? picked.current : options()[0]);

  useEffect(() => {
    const timer = setTimeout(() => onAsk(asked.number, asked.typed, answered < first), asked.typed ? PAUSE_MS : 0);
    return () => clearTimeout(timer);
  }, [asked.number]);

  const [seen, setSeen] = useState({ version });
  if (seen.version !== version) {
    setSeen({ version, changed: true });
    setAsked({ ...asked, number: nextNumber() });
  }

  function arrange() {
    for (const action of root.current.querySelectorAll("[data-action]"))
      action.hidden = !fits(action, asked.typed, thread);
    const now = active();
    root.current.querySelectorAll("[role=option]").forEach((option, index) => {
      option.id = `option-${index}`;
      option.ariaSelected = option === now;
    });
    field().ariaExpanded = Boolean(now);
    if (now) field().setAttribute("aria-activedescendant", now.id);
    else field().removeAttribute("aria-activedescendant");
  }

  // The options render by themselves, and may do so before or after this component.
  useEffect(() => {
    arrange();
    const changes = new MutationObserver(arrange);
    changes.observe(root.current, { subtree: true, childList: true });
    const frame = requestAnimationFrame(() => {
      arrange();
      if (isFresh && enterWaits.current) active()?.click();
      enterWaits.current &&= !isFresh;
    });
    return () => {
      changes.disconnect();
      cancelAnimationFrame(frame);
    };
  });

  function pick(option) {
    picked.current = option;
    arrange();
  }

  function onInput({ target }) {
    const typed = target.value.trim();
    if (typed === asked.typed) return;
    picked.current = null;
    enterWaits.current = false;
    root.current.querySelector("[role=listbox]").scrollTop = 0;
    setAsked({ number: nextNumber(), typed });
  }

  function onKeyDown(event) {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (by) {
      pick(options().at((options().indexOf(active()) + by) % options().length));
      active()?.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter" && event.target === field()) {
      if (isFresh || active()?.dataset.action || (active() && active() === picked.current)) active()?.click();
      else enterWaits.current = true;
    } else if (event.key === "Escape") {
      root.current.closest("dialog").close();
    } else return;
    event.preventDefault();
  }

  function onClick({ target }) {
    const option = target.closest("[role=option]");
    if (!option || option.dataset.action === "stay") return field().focus();
    const { action, name, thread: to, message } = option.dataset;
    root.current.closest("dialog").close();
    if (action === "run") run(name);
    else if (action === "theme") choose("theme", name);
    else if (action === "press") controlFor(name)?.click();
    else if (action === "page") open(`${import.meta.env.BASE_URL}${name}/${thread}`);
    else if (action === "go") navigate(name);
    else if (to !== thread) navigate(`/chat/${to}`);
    const words = [...new Set([...option.querySelectorAll("mark")].map((mark) => mark.textContent))];
    if (message) run("land", { thread: to, message, words: words.sort((a, b) => b.length - a.length) });
  }

  function onPointerMove({ target, movementX, movementY }) {
    const option = target.closest("[role=option]");
    if (option && option !== picked.current && (movementX || movementY)) pick(option);
  }

  return (
    <div
      ref={root}
      className={className}
      data-changed={seen.changed}
      data-state={isFresh ? "fresh" : answered < first ? "opening" : "stale"}
      {...{ onInput, onKeyDown, onClick, onPointerMove }}
    >
      {children}
    </div>
  );
}

const controlFor = (name) => [...document.querySelectorAll(`[data-command="${name}"]`)].at(-1);

function fits({ dataset, textContent }, typed, thread) {
  if ((dataset.inThread && !thread) || (dataset.action === "press" && !(typed && controlFor(dataset.name))))
    return false;
  if (dataset.action === "theme" && !typed) return false;
  const label = ` ${textContent.toLowerCase()}`;
  // A Latin word must begin one of the label's. Chinese has no spaces to go by.
  return typed
    .toLowerCase()
    .split(/\s+/)
    .every((word) => label.includes(/^\w/.test(word) ? ` ${word}` : word));
}

export const CommandButton = ({ command, ...attributes }) => (
  <button {...attributes} type="button" onClick={() => run(command)} data-mac={isMac() || undefined} />
);
