import { useLayoutEffect, useRef } from "react";
import { keep, recall } from "./drafts.js";

const isTickable = ({ type }) => type === "checkbox" || type === "radio";
const fieldsOf = (form) => [...form.querySelectorAll(":is(input, textarea, select)[name]")];

/** The values of a form's fields by name. */
export function entriesOf(form, isMeant = () => true) {
  const entries = {};
  for (const field of fieldsOf(form)) {
    if (isMeant(field) && (field.checked || !isTickable(field))) (entries[field.name] ??= []).push(field.value.toWellFormed());
  }
  return entries;
}

// Where the user was typing when a form was unmounted. A reconnection takes every row away for a moment.
let interrupted = null;

/** Keeps the uncontrolled fields of `form` as a draft, and fills them in again when the form is next mounted. */
export function useKeptFields(key) {
  const form = useRef(null);

  useLayoutEffect(() => {
    const entries = recall(key, {});
    const fields = fieldsOf(form.current);
    for (const field of fields) {
      const values = entries[field.name];
      if (!Array.isArray(values)) continue;
      if (isTickable(field)) field.checked = values.includes(field.value);
      else field.value = values[0];
    }
    if (interrupted?.key === key && document.activeElement === document.body) {
      const { index, start, end } = interrupted;
      // The list shows a row only once it has measured it.
      requestAnimationFrame(() => fields[index]?.focus({ preventScroll: true }));
      if (start !== null) fields[index]?.setSelectionRange(start, end);
      interrupted = null;
    }
    return () => {
      const field = document.activeElement;
      const index = fields.indexOf(field);
      if (index >= 0) interrupted = { key, index, start: field.selectionStart ?? null, end: field.selectionEnd };
    };
  }, [key]);

  return { form, keepFields: () => key && keep(key, entriesOf(form.current)), forgetFields: () => key && keep(key, null) };
}
