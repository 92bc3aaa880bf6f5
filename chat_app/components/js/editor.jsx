import { useEffect, useRef, useState } from "react";
import { editsKey, keep, recall, redraw } from "./drafts.js";
import { useKeptCaret } from "./fields.js";
import { isLeaving } from "./owner.js";
import { t } from "./text.js";

// Edits outlast a reload, but not closing the tab, and the browser does not tell the two apart.
const opened = new Set();
addEventListener("beforeunload", (event) => {
  if (!isLeaving && [...opened].some((key) => "text" in recall(key, {}))) event.preventDefault();
});

async function request(source, options, words) {
  const response = await fetch(source, options).catch(() => Promise.reject(new Error(words.offline)));
  if (response.ok) return response.json();
  throw Object.assign(new Error(await response.text()), { status: response.status });
}

/** Edits the text at `source`, which is read again whenever `version` changes. `locked` says why it cannot be saved. */
export default function Editor({ file, source, version, locked, words, onSaved, onDone }) {
  const root = useRef(null);
  const field = useRef(null);
  const key = editsKey(file);
  const [latest, setLatest] = useState(null);
  const [base, setBase] = useState(recall(key, {}).sha256); // of the version that has unsaved edits
  const [initial] = useState(recall(key, {}).text);
  const [saving, setSaving] = useState(false);
  const [error, setError] = useState("");
  const dirty = Boolean(base);
  const conflict = dirty && latest && latest.sha256 !== base;
  useKeptCaret(root, key);

  /** `text` is an edit of the version with that hash, and none if it equals the `stored` file. */
  function note(text, sha256, stored) {
    const isEdit = text !== stored?.text;
    keep(key, isEdit ? { text, sha256 } : null);
    setBase(isEdit ? sha256 : undefined);
  }

  async function load() {
    const stored = await request(source, {}, words);
    if (!field.current) return;
    setLatest(stored);
    const edits = recall(key, {});
    if ("text" in edits) return note(edits.text, edits.sha256, stored);
    if (field.current.value === stored.text) return;
    field.current.value = stored.text;
    field.current.setSelectionRange(0, 0);
  }

  useEffect(() => void load().catch((failure) => setError(failure.message)), [version]);
  useEffect(() => {
    opened.add(key);
    if (!document.activeElement.matches("textarea, input")) field.current.focus();
  }, []);

  async function save() {
    const text = field.current.value;
    const body = JSON.stringify({ text, sha256: conflict ? latest.sha256 : base });
    setSaving(true);
    setError("");
    try {
      const saved = { text, ...(await request(source, { method: "PUT", body }, words)) };
      setLatest(saved);
      note(field.current?.value ?? recall(key, {}).text ?? text, saved.sha256, saved);
      redraw();
      onSaved();
    } catch (failure) {
      if (failure.status === 412) await load().catch(() => setError(failure.message));
      else setError(failure.message);
    }
    setSaving(false);
  }

  function discard() {
    if (dirty && !confirm(words.confirmDiscard)) return;
    keep(key, null);
    onDone();
  }

  function onInput() {
    note(field.current.value, base ?? latest.sha256, latest);
    setError("");
  }

  const canSave = dirty && !saving && !locked;
  function onKeyDown(event) {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (canSave && !conflict) save();
  }

  const problem = t(error) || (conflict && words.conflict);
  return (
    <div ref={root} className="editor">
      <textarea
        ref={field}
        name="text"
        defaultValue={initial}
        readOnly={!dirty && !latest}
        spellCheck={false}
        aria-label={words.field}
        onInput={onInput}
        onKeyDown={onKeyDown}
      />
      <footer>
        <p role="status" className={problem ? "problem" : undefined}>
          {problem || locked || (dirty ? words.unsaved : latest && words.saved)}
        </p>
        <button className="button" onClick={discard}>
          {dirty ? words.discard : words.done}
        </button>
        <button className="button primary" disabled={!canSave} onClick={save}>
          {conflict ? words.overwrite : words.save}
        </button>
      </footer>
    </div>
  );
}
