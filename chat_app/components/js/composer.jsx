import { useEffect, useLayoutEffect, useRef, useState } from "react";
import { useLocation, useNavigate } from "react-router";
import { draftOf, newId, outbox, setDraft, setOutbox, threadFor } from "./drafts.js";
import { storeOf } from "./store.js";
import { useEveryValue } from "./vars.js";

export function useThread() {
  return useLocation().pathname.match(/^\/chat\/([^/]+)/)?.[1] ?? "";
}

/** Enter, but not the Enter that confirms a word in an input method. Safari sends that one after `compositionend`. */
export function isPlainEnter(event) {
  return event.key === "Enter" && !event.shiftKey && !event.nativeEvent.isComposing && event.keyCode !== 229;
}

/** Put text in the composer, and send it if asked. */
export function compose(text, send) {
  const field = document.querySelector("#composer");
  field.value = text;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  field.focus();
  if (send) field.form.requestSubmit();
}

/**
 * The form around the composer's textarea, which is uncontrolled so that no keystroke waits for the server.
 * A sent message shows at once as a copy of `pendingRow`, and is kept until the server's receipt for it.
 */
export function ComposerForm({ list, pendingRow, limit, tooLong, receipts, onSend, className, children }) {
  const thread = useThread();
  const navigate = useNavigate();
  const form = useRef(null);
  const [error, setError] = useState("");
  const store = storeOf(list);
  const field = () => form.current.querySelector("textarea");

  function showPending(message) {
    const row = { ...pendingRow, key: pendingRow.key + message.id, text: message.text };
    const scopes = message.is_first ? ["", message.thread] : [message.thread];
    store.setPending([...store.pending.filter((each) => each.row.key !== row.key), { row, scopes }]);
  }

  useLayoutEffect(() => {
    // What was typed before the scripts arrived is kept too.
    field().value = draftOf(thread).text ?? (form.current.dataset.ready ? "" : field().value);
    form.current.dataset.ready = true;
    setError("");
    if (matchMedia("(pointer: fine)").matches) field().focus();
  }, [thread]);

  // A message may have gone into a dead socket. Each new connection begins with a reset, and the server drops repeats.
  useEffect(() => {
    let resets = 0;
    const sendAgain = () => {
      if (store.layout.resets === resets) return;
      resets = store.layout.resets;
      queueMicrotask(() =>
        outbox().forEach((message) => {
          showPending(message);
          onSend(message);
        }),
      );
    };
    sendAgain();
    return store.subscribe(null, sendAgain);
  }, []);

  useEveryValue(receipts, (receipt) => {
    const message = outbox().find(({ id }) => id === receipt.id);
    if (!message) return;
    setOutbox(outbox().filter((each) => each !== message));
    const home = message.is_first ? "" : message.thread;
    const pending = store.pending.find(({ row }) => row.key === pendingRow.key + message.id);
    if (receipt.error) {
      const text = [message.text, draftOf(home).text].filter(Boolean).join("\n\n");
      setDraft(home, { ...draftOf(home), text, refused: message });
      store.setPending(store.pending.filter((each) => each !== pending));
      if (home === thread) field().value = text;
      setError(receipt.error);
    } else if (message.is_first) {
      setDraft("", { text: draftOf("").text });
      if (pending) pending.scopes = [message.thread];
      if (!thread) {
        // What was typed meanwhile goes along to the chat that has just begun.
        setDraft(message.thread, draftOf(""));
        setDraft("", null);
        navigate(`/chat/${message.thread}`, { replace: true, flushSync: true });
      }
    }
    form.current.dispatchEvent(new CustomEvent("receipt", { detail: { message, error: receipt.error } }));
  });

  function onSubmit(event) {
    event.preventDefault();
    const text = field().value.replace(/^\s*\n/, "").trimEnd();
    const files = new FormData(form.current).getAll("file").map((file) => JSON.parse(file));
    if (!text && !files.length) return;
    if (limit && new Blob([text]).size > limit) return setError(tooLong);
    // A refused message may have run after all. Sent again under its id, it cannot run twice.
    const { refused } = draftOf(thread);
    const id = refused?.text === text ? refused.id : newId();
    const message = { id, text, files, thread: threadFor(thread), is_first: !thread };
    setOutbox([...outbox(), message]);
    setDraft(thread, { thread: message.thread });
    field().value = "";
    setError("");
    showPending(message);
    store.toEnd?.();
    onSend(message);
  }

  function onKeyDown(event) {
    if (event.target !== field() || event.defaultPrevented || !isPlainEnter(event)) return;
    event.preventDefault();
    form.current.requestSubmit();
  }

  function onInput({ target }) {
    if (target !== field()) return;
    setDraft(thread, { ...draftOf(thread), text: target.value });
  }

  return (
    <form ref={form} className={className} onSubmit={onSubmit} onKeyDown={onKeyDown} onInput={onInput}>
      {error && (
        <p className="composer-error" role="alert">
          {error}
        </p>
      )}
      {children}
    </form>
  );
}
