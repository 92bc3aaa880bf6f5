import { useEffect } from "react";
import { outbox, redraw, setOutbox } from "./drafts.js";
import { useEveryValue } from "./vars.js";

/**
 * Keeps each message until the server's receipt for it, and shows it meanwhile as a copy of `pendingRow`.
 * A thread's messages go one at a time, which keeps their order. Returns the function that posts one.
 */
export function useOutbox({ store, pendingRow, receipts, onSend, onReceipt }) {
  const keyOf = (message) => pendingRow.key + message.id;
  const othersThan = (message) => store.pending.filter(({ row }) => row.key !== keyOf(message));

  function show(message) {
    if (message.queues) return;
    const row = { ...pendingRow, key: keyOf(message), text: message.text, files: message.files };
    const scopes = message.is_first ? ["", message.thread] : [message.thread];
    store.setPending([...othersThan(message), { row, scopes }]);
  }

  function sendNext(thread) {
    const next = outbox().find((message) => message.thread === thread);
    if (next) onSend(next);
  }

  // A message may have gone into a dead socket. Each new connection begins with a reset, and the server drops repeats.
  useEffect(() => {
    let resets = 0;
    const sendAgain = () => {
      if (store.layout.resets === resets) return;
      resets = store.layout.resets;
      queueMicrotask(() => {
        outbox().forEach(show);
        new Set(outbox().map(({ thread }) => thread)).forEach(sendNext);
        redraw();
      });
    };
    sendAgain();
    return store.subscribe(null, sendAgain);
  }, []);

  useEveryValue(receipts, (receipt) => {
    const message = outbox().find(({ id }) => id === receipt.id);
    if (!message) return;
    // Those behind a refused message come back with it.
    const done = receipt.error ? outbox().filter(({ thread }) => thread === message.thread) : [message];
    setOutbox(outbox().filter((each) => !done.includes(each)));
    const pending = store.pending.find(({ row }) => row.key === keyOf(message));
    if (!receipt.started) for (const each of done) store.setPending(othersThan(each));
    else if (pending) pending.scopes = [message.thread];
    onReceipt(done, receipt.error);
    sendNext(message.thread);
    redraw();
  });

  return (message) => {
    const isNext = !outbox().some(({ thread }) => thread === message.thread);
    const posted = { ...message, queues: message.queues || !isNext };
    setOutbox([...outbox(), posted]);
    show(posted);
    if (isNext) onSend(posted);
    redraw();
  };
}
