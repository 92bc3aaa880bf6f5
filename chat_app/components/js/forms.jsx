import { useEffect, useLayoutEffect, useRef } from "react";
import { focusComposer } from "./controls.jsx";
import { formKey, keep, newId, useDraft } from "./drafts.js";
import { entriesOf, useKeptFields, useRequest } from "./fields.js";
import { isPlainEnter } from "./keys.js";
import { answerOnItsWay, isTooLong, post, refusalOf, setRefusal } from "./outbox.js";
import { t } from "./text.js";

function sendOnEnter(event) {
  if (!event.target.matches("[data-enter-sends]") || !isPlainEnter(event)) return;
  event.preventDefault();
  event.target.form.requestSubmit();
}

/** HTML cannot say "at least one of these", so the boxes of such a group are required until one is ticked. */
function requireGroups(form) {
  for (const group of form.querySelectorAll("[data-required=true]")) {
    for (const box of group.elements) box.required = !group.querySelector(":checked");
  }
}

/** The form on a card that waits for the user. It posts its visible fields, and the button that was pressed, to the outbox. */
export function AnswerForm({ thread, question, limit, words, children }) {
  const form = useRef(null);
  const keepFields = useKeptFields(form, formKey(thread, question));
  const sending = useDraft(() => answerOnItsWay(thread, question));
  useLayoutEffect(() => requireGroups(form.current), []);
  useEffect(() => {
    for (const choice of form.current.querySelectorAll("button[name]")) {
      choice.toggleAttribute("data-chosen", sending?.entries[choice.name]?.[0] === choice.value);
    }
  }, [sending]);

  function answerOf(button) {
    // A box that is out of sight belongs to a decision that was not made.
    const isMeant = (field) => field.type === "hidden" || field.offsetParent !== null;
    const entries = entriesOf(form.current, isMeant);
    const typed = [...form.current.querySelectorAll("textarea, [type=text]")].filter(isMeant).map(({ value }) => value);
    return button?.name
      ? { entries: { [button.name]: [button.value] } }
      : { entries, typed: typed.filter(Boolean).join("\n\n") };
  }
  const isOverLimit = ({ entries }) => isTooLong(Object.values(entries).flat(), limit);

  function onInput() {
    requireGroups(form.current);
    keepFields();
    const refusal = refusalOf(thread, question);
    if (refusal && !(refusal.error === words.tooLong && isOverLimit(answerOf())))
      setRefusal(thread, question, undefined);
  }

  function onSubmit(event) {
    event.preventDefault();
    const answer = answerOf(event.nativeEvent.submitter);
    if (isOverLimit(answer)) return setRefusal(thread, question, { error: words.tooLong });
    focusComposer();
    post({ id: newId(), thread, question, ...answer });
  }

  return (
    <form ref={form} onInput={onInput} onSubmit={onSubmit} onKeyDown={sendOnEnter}>
      <fieldset disabled={Boolean(sending)} aria-label={words.label}>
        {children}
      </fieldset>
      <p role="status" className="answer-note">
        {sending && words.sending}
      </p>
    </form>
  );
}

/** Why a card's answer came back. Once the card has lost its form, also what was typed in it. */
export function Refusal({ thread, question, open, caption }) {
  const refusal = useDraft(() => refusalOf(thread, question));
  if (!refusal) return null;
  return (
    <div className="answer-refusal">
      {!open && <p className="caption">{caption}</p>}
      <p role="alert">{t(refusal.error)}</p>
      {!open && refusal.typed && <p dir="auto">{refusal.typed}</p>}
    </div>
  );
}

/** A form that the server has opened. It keeps what is typed until that is saved or reset. Esc presses its reset button. */
export function KeptForm({ thread, name, replies, silence, onSend, children }) {
  const form = useRef(null);
  const key = formKey(thread, name);
  const keepFields = useKeptFields(form, key);
  const { ask, error, clearError } = useRequest(replies, silence);
  const finish = () => {
    keep(key, null);
    focusComposer();
  };

  useLayoutEffect(
    () => void (document.activeElement === document.body && form.current.querySelector("textarea").focus()),
    [],
  );

  async function onSubmit(event) {
    event.preventDefault();
    if (await ask((ticket) => onSend(ticket, entriesOf(form.current)))) finish();
  }

  function onKeyDown(event) {
    if (event.key !== "Escape") return sendOnEnter(event);
    event.preventDefault();
    form.current.querySelector("[type=reset]").click();
  }

  return (
    <form
      ref={form}
      onInput={() => {
        keepFields();
        clearError();
      }}
      onReset={finish}
      {...{ onSubmit, onKeyDown }}
    >
      {children}
      {error && <small role="alert">{t(error)}</small>}
    </form>
  );
}
