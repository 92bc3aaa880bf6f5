import { useEffect, useLayoutEffect, useReducer, useRef, useState } from "react";
import { useLocation, useNavigate } from "react-router";
import { Attachments, attach, homeOf, uploadsOf, useDrop } from "./attachments.jsx";
import { changeDraft, draftOf, newId, onChange, redraw, setDraft, threadFor } from "./drafts.js";
import { isPlainEnter } from "./keys.js";
import { answerOnItsWay, isFromComposer, isTooLong, outbox, outboxOf, post, useOutbox } from "./outbox.js";
import { storeOf } from "./store.js";
import { fill, t } from "./text.js";

const field = () => document.querySelector("#composer");

export function useThread() {
  return useLocation().pathname.match(/^\/chat\/([^/]+)/)?.[1] ?? "";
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

/** What was typed in the new chat after its first message goes along to the chat that has begun. */
function moveNewDraft() {
  const { begun, thread, ...draft } = draftOf("");
  if (!begun) return;
  setDraft(thread, { ...draft, ...draftOf(thread) });
  setDraft("", null);
}

/**
 * The form around the composer's textarea, which is uncontrolled so that no keystroke waits for the server.
 * `pause` is the card that a paused run waits at: `{thread, id, takesReply, hint}`.
 */
export function ComposerForm({
  list,
  pendingRow,
  busy,
  pause,
  refusal,
  limit,
  takesFiles,
  words,
  receipts,
  onSend,
  className,
  children,
}) {
  const thread = useThread();
  const navigate = useNavigate();
  const form = useRef(null);
  const picker = useRef(null);
  const [error, setError] = useState("");
  const [awaitsFiles, setAwaitsFiles] = useState(false);
  const [stoppedBy, setStoppedBy] = useState("");
  // The page is prerendered, so what the browser has stored is drawn only after the first render.
  const [drawn, draw] = useReducer((count) => count + 1, 0);
  const store = storeOf(list);
  const isPaused = Boolean(pause.id) && pause.thread === thread && !answerOnItsWay(thread, pause.id);
  useOutbox({ store, pendingRow, receipts, onSend, onReceipt });
  const recall = useRecall(thread, () =>
    store.rows.filter((row) => row.view === pendingRow.view && row.text).map((row) => row.text),
  );
  useDrop(form, takesFiles ? onFiles : null);
  useEscapeToStop(form);

  useLayoutEffect(() => {
    moveNewDraft();
    // What was typed before the scripts arrived is kept too. Setting the same text would end an input method's word.
    const text = draftOf(thread).text ?? (drawn ? "" : field().value);
    if (field().value !== text) field().value = text;
    setError(draftOf(thread).error ?? "");
    setAwaitsFiles(false);
    draw();
    if (matchMedia("(pointer: fine)").matches) field().focus();
    return onChange(draw);
  }, [thread]);

  useEffect(() => {
    if (awaitsFiles && uploadsOf(thread).every((upload) => upload.error)) submit();
  });

  function onReceipt(messages, error) {
    const [message] = messages;
    const home = homeOf(message.thread);
    if (error) {
      const all = (name) => [...messages, draftOf(home)].flatMap((each) => each[name] || []);
      changeDraft(home, () => ({
        text: all("text").join("\n\n"),
        files: all("files"),
        removed: all("removed"),
        refused: message,
        error,
      }));
      if (home !== thread) return;
      field().value = draftOf(home).text;
      setError(error);
    } else if (!home) {
      // The address changes a moment later. Until then, keys and messages still come to the new chat's draft.
      changeDraft("", () => ({ begun: true }));
      if (thread) moveNewDraft();
      else navigate(`/chat/${message.thread}`, { replace: true });
    }
  }

  function submit(skips = false) {
    const text = field()
      .value.replace(/^\s*\n/, "")
      .trimEnd()
      .toWellFormed();
    const { files = [], removed = [], refused, begun } = draftOf(thread);
    const failed = uploadsOf(thread).find((upload) => upload.error);
    const problem =
      refusal || (failed && fill(words.failed, failed.file)) || (isTooLong([text], limit) && words.tooLong);
    const waits = !problem && uploadsOf(thread).length > 0;
    setError(problem);
    setAwaitsFiles(waits);
    if (problem || waits || (!text && !files.length)) return;
    if (isPaused && !skips) return pause.takesReply ? answer(text) : setStoppedBy(pause.id);
    // A refused message may have run after all. Sent again under its id, it cannot run twice.
    const isSame = JSON.stringify([refused?.text, refused?.files]) === JSON.stringify([text, files]);
    const target = threadFor(thread);
    const isNext = !outboxOf(target).length;
    const message = { id: isSame ? refused.id : newId(), thread: target, text, files, removed, skips };
    setDraft(thread, { thread: target, begun });
    setText("");
    post({ ...message, is_first: !thread && !begun && isNext, queues: busy || begun || !isNext });
    if (!busy) store.toEnd?.();
  }

  function answer(text) {
    setText("");
    post({ id: newId(), thread, question: pause.id, entries: { text: [text] }, text });
    store.toEnd?.();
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
      if (target !== field()) return;
      changeDraft(thread, () => ({ text: target.value, error: undefined }));
      if (error === words.tooLong && !isTooLong([target.value], limit)) setError("");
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
  const hasNoRow = (item) => isFromComposer(item) && (item.queues || item.question || store.layout.scope === null);
  const queueing = drawn ? outbox().filter((item) => hasNoRow(item) && homeOf(item.thread) === thread) : [];
  return (
    <>
      {queueing.map(({ id, text }) => (
        <p key={id} className="queueing">
          {text}
        </p>
      ))}
      <form ref={form} className={className} {...handlers}>
        {error && (
          <p className="composer-error" role="alert">
            {t(error)}
          </p>
        )}
        {isPaused && stoppedBy === pause.id && (
          <p className="composer-error" role="alert">
            {words.notSent}
          </p>
        )}
        {isPaused && (
          <div className="composer-note composer-pause">
            <p role="status">{pause.hint}</p>
            <button
              type="button"
              onClick={() => {
                field().focus();
                submit(true);
              }}
            >
              {words.skip}
            </button>
          </div>
        )}
        {awaitsFiles && (
          <p className="composer-note" role="status">
            {words.willSend}
          </p>
        )}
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
  useEffect(() => {
    back.current = 0;
  }, [thread]);
  return (event) => {
    const step = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!step || event.shiftKey || event.altKey || event.ctrlKey || event.metaKey) return;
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
      if (event.key !== "Escape" || event.defaultPrevented || event.repeat) return;
      const isOtherField = event.target !== field() && event.target.matches?.("input, textarea, select");
      if (!isOtherField && !document.querySelector("dialog[open], :popover-open"))
        form.current.querySelector(".stop")?.click();
    };
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}
