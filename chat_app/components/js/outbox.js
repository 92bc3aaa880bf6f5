// Messages, answers and decisions on their way to the server (state/outbox.py). Each is kept until its receipt comes.
// A message is `{id, thread, text, files, …}`. An answer is `{id, thread, question, entries}`, with `text` if the composer wrote it.

import { useEffect, useRef } from "react";
import { formKey, keep, onChange, recall, redraw } from "./drafts.js";
import { useEveryValue } from "./vars.js";

const OUTBOX = "threadfold:outbox";

export const outbox = () => recall(OUTBOX, []);
export const outboxOf = (thread) => outbox().filter((item) => item.thread === thread);
export const isFromComposer = (item) => "text" in item;
export const answerOnItsWay = (thread, question) => outboxOf(thread).find((item) => item.question === question);

/** The server would refuse it, and one that is too large for the socket would never get a receipt. */
export const isTooLong = (texts, limit) => limit > 0 && new Blob(texts).size > limit;

const refusalsKey = (thread) => `threadfold:draft:refusals:${thread}`;
/** `{error, typed}`, if the card's last answer was refused and nothing has been sent in its thread since. */
export const refusalOf = (thread, question) => recall(refusalsKey(thread), {})[question];

export function setRefusal(thread, question, refusal) {
  keep(refusalsKey(thread), { ...recall(refusalsKey(thread), {}), [question]: refusal });
  redraw();
}

export function post(item) {
  keep(refusalsKey(item.thread), null);
  keep(OUTBOX, [...outbox(), item]);
  redraw();
}

/**
 * Sends what is posted: a thread's items one at a time, which keeps their order. Meanwhile a message shows in `store`
 * as a copy of `pendingRow`. `onReceipt` gets the composer's items that a receipt settles, and its error.
 */
export function useOutbox({ store, pendingRow, receipts, onSend, onReceipt }) {
  const sent = useRef(new Set());
  const keyOf = (item) => pendingRow.key + item.id;
  const othersThan = (item) => store.pending.filter(({ row }) => row.key !== keyOf(item));

  function show(message) {
    const row = { ...pendingRow, key: keyOf(message), text: message.text, files: message.files };
    const scopes = message.is_first ? ["", message.thread] : [message.thread];
    store.setPending([...othersThan(message), { row, scopes }]);
  }

  function sendNext() {
    for (const item of outbox()) {
      if (item !== outboxOf(item.thread)[0] || sent.current.has(item.id)) continue;
      sent.current.add(item.id);
      if (!item.question && !item.queues) show(item);
      onSend(item);
    }
  }

  // An item may have gone into a dead socket. Each new connection begins with a reset, and the server drops repeats.
  useEffect(() => {
    let resets = 0;
    const sendAgain = () => {
      if (store.layout.resets === resets) return;
      resets = store.layout.resets;
      sent.current.clear();
      queueMicrotask(redraw);
    };
    const stops = [onChange(sendNext), store.subscribe(null, sendAgain)];
    sendAgain();
    return () => {
      for (const stop of stops) stop();
    };
  }, []);

  useEveryValue(receipts, ({ id, error, started }) => {
    const item = outbox().find((each) => each.id === id);
    if (!item) return;
    // Those behind a refused item come back with it.
    const done = error ? outboxOf(item.thread) : [item];
    const left = outbox().filter((each) => !done.includes(each));
    keep(OUTBOX, left.length ? left : null);
    sent.current.delete(id);
    const pending = store.pending.find(({ row }) => row.key === keyOf(item));
    if (pending && started) pending.scopes = [item.thread];
    else if (pending) store.setPending(othersThan(item));
    if (!error && item.question) keep(formKey(item.thread, item.question), null);
    for (const { question, typed } of error ? done.filter((each) => !isFromComposer(each)) : []) {
      setRefusal(item.thread, question, { error, typed });
    }
    if (done.some(isFromComposer)) onReceipt(done.filter(isFromComposer), error);
    redraw();
  });
}
