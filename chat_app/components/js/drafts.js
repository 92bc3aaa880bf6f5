// What the user has typed and not yet handed over: a draft per thread, and the messages that await a receipt.

const OUTBOX = "threadfold:outbox";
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
    if (value === null) sessionStorage.removeItem(key);
    else sessionStorage.setItem(key, JSON.stringify(value));
  } catch {}
}

/** `crypto.randomUUID` is missing on plain HTTP. */
export function newId() {
  return "10000000-1000-4000-8000-100000000000".replace(/[018]/g, (digit) =>
    (digit ^ (crypto.getRandomValues(new Uint8Array(1))[0] & (15 >> (digit / 4)))).toString(16),
  );
}

const draftKey = (thread) => `threadfold:draft:${thread || "new"}`;

/** `{text, files, removed, refused}`, and for a new chat the id that its `thread` will have. */
export const draftOf = (thread) => recall(draftKey(thread), {});
export const setDraft = (thread, draft) => keep(draftKey(thread), draft);
export const changeDraft = (thread, change) => setDraft(thread, { ...draftOf(thread), ...change(draftOf(thread)) });

export function threadFor(thread) {
  if (!thread && !draftOf("").thread) changeDraft("", () => ({ thread: newId() }));
  return thread || draftOf("").thread;
}

export const outbox = () => recall(OUTBOX, []);
export const setOutbox = (messages) => keep(OUTBOX, messages.length ? messages : null);

// Uploads and receipts change all this outside React. Typing draws nothing, and does not call it.
export const changes = new EventTarget();
export const redraw = () => changes.dispatchEvent(new Event("change"));
