// What our forms share. Their fields are uncontrolled, so that no keystroke waits for the server.

import { useEffect, useLayoutEffect, useState } from "react";
import { keep, newId, recall } from "./drafts.js";
import { useAwaitedValue } from "./vars.js";

const REPLY_MS = 30_000;

const isTickable = ({ type }) => type === "checkbox" || type === "radio";
const fieldsOf = (form) => [...form.querySelectorAll(":is(input, textarea, select)[name]")];

/** The values of a form's fields by name. */
export function entriesOf(form, isMeant = () => true) {
  const entries = {};
  for (const field of fieldsOf(form)) {
    if (isMeant(field) && (field.checked || !isTickable(field)))
      entries[field.name] = [...(entries[field.name] ?? []), field.value.toWellFormed()];
  }
  return entries;
}

/** Keeps the fields of `form` as a draft, when told to, and fills them in again when it is next mounted. */
export function useKeptFields(form, key) {
  useLayoutEffect(() => {
    const entries = key ? recall(key, {}) : {};
    for (const field of fieldsOf(form.current)) {
      const values = entries[field.name];
      if (!Array.isArray(values)) continue;
      if (isTickable(field)) field.checked = values.includes(field.value);
      else field.value = values[0];
    }
  }, [key]);
  useKeptCaret(form, key);
  return () => key && keep(key, entriesOf(form.current));
}

let interrupted = null;

/** A reconnection takes rows and panes away for a moment. Whoever was typing in `form` then goes on where they were. */
export function useKeptCaret(form, key) {
  useLayoutEffect(() => {
    const fields = fieldsOf(form.current);
    if (key && interrupted?.key === key && document.activeElement === document.body) {
      const { index, start, end } = interrupted;
      interrupted = null;
      if (start !== null) fields[index]?.setSelectionRange(start, end);
      // A list shows a row only once it has measured it, and until then the row takes no focus.
      requestAnimationFrame(() => setTimeout(() => fields[index]?.focus()));
    }
    return () => {
      const field = document.activeElement;
      const index = fields.indexOf(field);
      if (index >= 0) interrupted = { key, index, start: field.selectionStart ?? null, end: field.selectionEnd };
    };
  }, [key]);
}

/** A request whose reply the form waits for (state/replies.py). `ask` gives `send` a ticket, and tells whether it worked. */
export function useRequest(replies, silence) {
  const awaitReply = useAwaitedValue(replies);
  const [waits, setWaits] = useState(false);
  const [error, setError] = useState("");
  const settle = (error) => {
    setWaits(false);
    setError(error);
  };
  useEffect(() => {
    const timer = waits && setTimeout(() => settle(silence), REPLY_MS);
    return () => clearTimeout(timer);
  }, [waits]);

  async function ask(send) {
    const ticket = newId();
    setWaits(true);
    setError("");
    send(ticket);
    const { error } = await awaitReply((reply) => reply.ticket === ticket);
    settle(error);
    return !error;
  }
  return { ask, waits, error, clearError: () => setError("") };
}
