import { useEffect } from "react";
import { changeDraft, draftOf, redraw, threadFor } from "./drafts.js";
import { fill, t } from "./text.js";

const ROUTE = `${import.meta.env.BASE_URL}uploads/`;

// Files on their way, or failed: `{target, file, sent, error, request}`. One that has arrived moves into the draft.
const uploads = new Set();

export const uploadsOf = (thread) => [...uploads].filter(({ target }) => target === (thread || draftOf("").thread));

// Of the images that this page has uploaded, by thread and path. A new chat's files cannot be read back yet.
const thumbnails = new Map();

const urlOf = (target, name) => `${ROUTE}${target}?${new URLSearchParams({ name })}`;
/** Which draft belongs to a thread id. The new chat has its id before it has an address. */
export const homeOf = (target) => (target === draftOf("").thread ? "" : target);

/** Uploads each file that fits the backend's limits, and returns a sentence for each that does not. */
export async function attach(thread, files, words) {
  const target = threadFor(thread);
  const added = files.map((file) => ({ target, file, sent: 0 }));
  for (const upload of added) uploads.add(upload);
  redraw();
  // Without an answer nothing is refused here. The server checks again.
  const limits = await fetch(`${ROUTE}limits`)
    .then((reply) => reply.json())
    .catch(() => ({}));
  const refusals = [];
  for (const upload of added) {
    const { name, size } = upload.file;
    const readable = await upload.file
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => null);
    if (!uploads.has(upload)) continue;
    const home = homeOf(target);
    const others = [
      ...(draftOf(home).files ?? []),
      ...uploadsOf(home)
        .filter((each) => each.request)
        .map((each) => each.file),
    ];
    const total = others.reduce((sum, each) => sum + each.size, size);
    const over = (amount, limit) => limit > 0 && amount > limit;
    const [sentence, limit] =
      (!readable && [words.folder]) ||
      (over(size, limits.file_bytes) && [words.fileTooLarge, limits.file_size]) ||
      (over(others.length + 1, limits.files) && [words.tooManyFiles, limits.files]) ||
      (over(total, limits.total_bytes) && [words.filesTooLarge, limits.total_size]) ||
      [];
    if (sentence) {
      refusals.push(fill(sentence, { name, limit }));
      uploads.delete(upload);
    } else start(upload, words);
  }
  return refusals;
}

// `fetch` cannot report an upload's progress.
function start(upload, words) {
  const { target, file } = upload;
  const request = new XMLHttpRequest();
  const change = (values) => redraw(Object.assign(upload, values));
  request.upload.onprogress = ({ loaded }) => change({ sent: loaded });
  request.onerror = () => change({ error: words.broke });
  request.onload = () => {
    const type = request.getResponseHeader("content-type") ?? "";
    if (request.status !== 200 || !type.includes("json")) {
      // A proxy's refusal is a whole web page.
      return change({ error: type.startsWith("text/plain") ? request.responseText : `HTTP ${request.status}` });
    }
    uploads.delete(upload);
    const stored = JSON.parse(request.responseText);
    const key = target + stored.path;
    URL.revokeObjectURL(thumbnails.get(key));
    if (/^image\/(png|jpeg|gif|webp|avif)$/.test(file.type)) thumbnails.set(key, URL.createObjectURL(file));
    changeDraft(homeOf(target), ({ files = [] }) => ({ files: [...files, stored] }));
    redraw();
  };
  request.open("POST", urlOf(target, file.name) + (homeOf(target) ? "" : "&new"));
  request.send(file);
  change({ request, sent: 0, error: "" });
}

function cancel(upload) {
  upload.request?.abort();
  uploads.delete(upload);
  redraw();
}

async function remove(thread, { name }) {
  const target = threadFor(thread);
  // Until the backend has let go of it, the next message carries the order to delete it.
  changeDraft(thread, ({ files, removed = [] }) => ({
    files: files.filter((each) => each.name !== name),
    removed: [...removed, name],
  }));
  redraw();
  const reply = await fetch(urlOf(target, name), { method: "DELETE" }).catch(() => null);
  if (reply?.ok)
    changeDraft(homeOf(target), ({ removed = [] }) => ({ removed: removed.filter((each) => each !== name) }));
}

/** Files dropped anywhere on the page. `data-dropping` marks the form meanwhile. */
export function useDrop(form, onFiles) {
  useEffect(() => {
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"]) {
      const listener = (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault(); // or the browser would leave the page to show the file
        form.current.toggleAttribute("data-dropping", Boolean(onFiles) && type === "dragover");
        if (type === "drop") onFiles?.([...event.dataTransfer.files]);
      };
      addEventListener(type, listener, listening);
    }
    return () => listening.abort();
  });
}

export function Attachments({ thread, words }) {
  const files = draftOf(thread).files ?? [];
  const going = uploadsOf(thread);
  if (!files.length && !going.length) return null;

  function action(icon, sentence, { name }, act) {
    const label = fill(sentence, { name });
    const onClick = ({ currentTarget }) => {
      currentTarget.form.querySelector("textarea").focus();
      act();
    };
    return (
      <button type="button" className="icon-button" aria-label={label} title={label} onClick={onClick}>
        <span className={`icon i-${icon}`} />
      </button>
    );
  }
  const thumbnailOf = ({ path }) => thumbnails.get((thread || draftOf("").thread) + path);
  const chip = (key, file, status, actions) => (
    <li key={key}>
      {thumbnailOf(file) ? (
        <img className="thumbnail" src={thumbnailOf(file)} alt="" />
      ) : (
        <span className="icon i-file" />
      )}
      <div>
        <span title={file.name}>{file.name}</span>
        {status}
      </div>
      {actions}
    </li>
  );

  return (
    <ul className="attachments" aria-label={words.attachments}>
      {files.map((file) =>
        chip(
          file.path,
          file,
          <small>{file.note}</small>,
          action("close", words.remove, file, () => remove(thread, file)),
        ),
      )}
      {going.map((upload, index) =>
        chip(
          index,
          upload.file,
          upload.error ? (
            <small role="alert">{t(upload.error)}</small>
          ) : (
            <progress aria-label={fill(words.uploading, upload.file)} value={upload.sent} max={upload.file.size || 1} />
          ),
          <>
            {upload.error && action("again", words.retry, upload.file, () => start(upload, words))}
            {action("close", words.remove, upload.file, () => cancel(upload))}
          </>,
        ),
      )}
    </ul>
  );
}
