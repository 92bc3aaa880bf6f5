import { useEffect, useLayoutEffect, useReducer, useRef, useState } from "react";
import { useLocation, useNavigate } from "react-router";
import { Attachments, attach, homeOf, uploadsOf, useDrop } from "./attachments.jsx";
import { changeDraft, changes, draftOf, newId, outbox, redraw, setDraft, threadFor } from "./drafts.js";
import { useOutbox } from "./outbox.js";
import { storeOf } from "./store.js";
import { fill, t } from "./text.js";

const field = () => document.querySelector("#composer");

export function useThread() {
  return useLocation().pathname.match(/^\/chat\/([^/]+)/)?.[1] ?? "";
}

/** Enter, but not the Enter that confirms a word in an input method. Safari sends that one after `compositionend`. */
export function isPlainEnter(event) {
  return event.key === "Enter" && !event.shiftKey && !(event.nativeEvent ?? event).isComposing && event.keyCode !== 229;
}

export function setText(text) {
  field().value = text;
  field().dispatchEvent(new Event("input", { bubbles: true }));
}

/** Put text in the composer, and send it if asked. After a draft it is only added. */
export function compose(text, send) {
  const draft = field().value.trimEnd();
  setText(draft ? `${draft}\n${text}` : text);
  field().focus();
  if (send && !draft) field().form.requestSubmit();
}

/** The form around the composer's textarea, which is uncontrolled so that no keystroke waits for the server. */
export function ComposerForm({ list, pendingRow, busy, refusal, limit, takesFiles, words, receipts, onSend, className, children }) {
  const thread = useThread();
  const navigate = useNavigate();
  const form = useRef(null);
  const picker = useRef(null);
  const [error, setError] = useState("");
  const [awaitsFiles, setAwaitsFiles] = useState(false);
  // The page is prerendered, so what the browser has stored is drawn only after the first render.
  const [drawn, draw] = useReducer((count) => count + 1, 0);
  const store = storeOf(list);
  const post = useOutbox({ store, pendingRow, receipts, onSend, onReceipt });
  const recall = useRecall(thread, () => store.rows.filter((row) => row.view === pendingRow.view && row.text).map((row) => row.text));
  useDrop(form, takesFiles ? onFiles : null);
  useEscapeToStop(form);

  useLayoutEffect(() => {
    // What was typed before the scripts arrived is kept too.
    field().value = draftOf(thread).text ?? (drawn ? "" : field().value);
    setError(draftOf(thread).error ?? "");
    setAwaitsFiles(false);
    draw();
    if (matchMedia("(pointer: fine)").matches) field().focus();
    changes.addEventListener("change", draw);
    return () => changes.removeEventListener("change", draw);
  }, [thread]);

  useEffect(() => {
    if (awaitsFiles && uploadsOf(thread).every((upload) => upload.error)) submit();
  });

  function onReceipt(messages, error) {
    const [message] = messages;
    const home = homeOf(message.thread);
    if (error) {
      const all = (name) => [...messages, draftOf(home)].flatMap((each) => each[name] || []);
      changeDraft(home, () => ({ text: all("text").join("\n\n"), files: all("files"), removed: all("removed"), refused: message, error }));
      if (home !== thread) return;
      field().value = draftOf(home).text;
      setError(error);
    } else if (!home) {
      // What was added meanwhile goes along to the chat that has just begun.
      setDraft(message.thread, draftOf(""));
      setDraft("", null);
      if (!thread) navigate(`/chat/${message.thread}`, { replace: true, flushSync: true });
    }
  }

  function submit() {
    const text = field().value.replace(/^\s*\n/, "").trimEnd().toWellFormed();
    const { files = [], removed = [], refused } = draftOf(thread);
    const failed = uploadsOf(thread).find((upload) => upload.error);
    const isTooLong = limit > 0 && new Blob([text]).size > limit;
    const problem = refusal || (failed && fill(words.failed, failed.file)) || (isTooLong && words.tooLong);
    const waits = !problem && uploadsOf(thread).length > 0;
    setError(problem);
    setAwaitsFiles(waits);
    if (problem || waits || (!text && !files.length)) return;
    // A refused message may have run after all. Sent again under its id, it cannot run twice.
    const isSame = JSON.stringify([refused?.text, refused?.files]) === JSON.stringify([text, files]);
    const message = { id: isSame ? refused.id : newId(), text, files, removed, thread: threadFor(thread), is_first: !thread };
    setDraft(thread, { thread: message.thread });
    setText("");
    post({ ...message, queues: busy });
    if (!busy) store.toEnd?.();
  }

  async function onFiles(files) {
    field().focus();
    const refusals = await attach(thread, files, words);
    if (refusals.length) setAwaitsFiles(false);
    setError(refusals.join("\n"));
    redraw();
  }

  const handlers = {
    onSubmit(event) {
      event.preventDefault();
      submit();
    },
    onKeyDown(event) {
      if (event.target !== field() || event.defaultPrevented) return;
      if (isPlainEnter(event)) handlers.onSubmit(event);
      else recall(event);
    },
    onInput({ target }) {
      if (target === field()) changeDraft(thread, () => ({ text: target.value, error: undefined }));
    },
    onPaste(event) {
      // Office programs add a picture of the text that was copied.
      const { files, types } = event.clipboardData;
      if (!takesFiles || !files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
      event.preventDefault();
      onFiles([...files]);
    },
    onClick: ({ target }) => target.closest("[data-attach]") && picker.current.click(),
  };

  function onPicked({ target }) {
    onFiles([...target.files]);
    target.value = "";
  }

  // A transcript that has not arrived yet can show no pending row.
  const hasNoRow = (message) => message.queues || store.layout.scope === null;
  const queueing = drawn ? outbox().filter((message) => hasNoRow(message) && homeOf(message.thread) === thread) : [];
  return (
    <>
      {queueing.map(({ id, text }) => (
        <p key={id} className="queueing">
          {text}
        </p>
      ))}
      <form ref={form} className={className} {...handlers}>
        {error && <p className="composer-error" role="alert">{t(error)}</p>}
        {awaitsFiles && <p className="composer-note" role="status">{words.willSend}</p>}
        {drawn > 0 && <Attachments thread={thread} words={words} />}
        {takesFiles && <input ref={picker} type="file" multiple hidden onChange={onPicked} />}
        {children}
      </form>
    </>
  );
}

/** Up and Down walk through earlier prompts, while the composer is empty or holds one of them untouched. */
function useRecall(thread, earlier) {
  const back = useRef(0);
  useEffect(() => void (back.current = 0), [thread]);
  return (event) => {
    const step = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!step || event.shiftKey || event.altKey || event.ctrlKey || event.metaKey || event.nativeEvent.isComposing) return;
    const prompts = ["", ...new Set(earlier().reverse())];
    const { value, selectionStart } = field();
    if (!value) back.current = 0;
    if (value !== prompts[back.current] || selectionStart < value.length) return;
    event.preventDefault();
    back.current = Math.max(0, Math.min(back.current + step, prompts.length - 1));
    field().value = prompts[back.current];
  };
}

/** Unless the key is meant for something else that is open. */
function useEscapeToStop(form) {
  useEffect(() => {
    const listener = (event) => {
      if (event.key !== "Escape" || event.defaultPrevented || event.isComposing || event.repeat) return;
      const isOtherField = event.target !== field() && event.target.matches?.("input, textarea, select");
      if (!isOtherField && !document.querySelector("dialog[open], :popover-open")) form.current.querySelector(".stop")?.click();
    };
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}
