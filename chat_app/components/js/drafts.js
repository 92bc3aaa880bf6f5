// Everything that the user has typed or chosen and not yet handed over. It belongs to the tab, and outlasts a reload.

import { useSyncExternalStore } from "react";
import "./owner.js"; // runs first, so that no draft of the last user is ever read

const memory = new Map();

// Storage can be blocked, full or corrupt. The page then keeps things for as long as it lives.
export function recall(key, fallback) {
  if (!memory.has(key)) {
    try {
      memory.set(key, JSON.parse(sessionStorage.getItem(key)));
    } catch {}
  }
  const value = memory.get(key);
  return value?.constructor === fallback.constructor ? value : fallback;
}

export function keep(key, value) {
  memory.set(key, value);
  try {
    sessionStorage.removeItem(key); // if the new value does not fit, an older one must not come back in its place
    if (value !== null) sessionStorage.setItem(key, JSON.stringify(value));
  } catch {}
}

/** `crypto.randomUUID` is missing on plain HTTP. */
export function newId() {
  return "10000000-1000-4000-8000-100000000000".replace(/[018]/g, (digit) =>
    (digit ^ (crypto.getRandomValues(new Uint8Array(1))[0] & (15 >> (digit / 4)))).toString(16),
  );
}

const draftKey = (thread) => `threadfold:draft:${thread || "new"}`;

/** The composer's: `{text, files, removed, refused}`. A new chat's also has the id of its `thread`, and whether that has `begun`. */
export const draftOf = (thread) => recall(draftKey(thread), {});
export const setDraft = (thread, draft) => keep(draftKey(thread), draft);
export const changeDraft = (thread, change) => setDraft(thread, { ...draftOf(thread), ...change(draftOf(thread)) });

export function threadFor(thread) {
  if (!thread && !draftOf("").thread) changeDraft("", () => ({ thread: newId() }));
  return thread || draftOf("").thread;
}

/** For the entries of a form (fields.js). */
export const formKey = (thread, name) => `threadfold:form:${thread}:${name}`;

/** For a file's unsaved edits: `{text, sha256}`, with the hash of the version that was edited. */
export const editsKey = (file) => `threadfold:draft:file:${file}`;

// Uploads and receipts change all this outside React. Typing draws nothing, and does not call it.
const changes = new EventTarget();
export const redraw = () => changes.dispatchEvent(new Event("change"));

export function onChange(listener) {
  changes.addEventListener("change", listener);
  return () => changes.removeEventListener("change", listener);
}

/** Draws the component again when what `read` finds here has changed. */
export const useDraft = (read) => useSyncExternalStore(onChange, read, read);
