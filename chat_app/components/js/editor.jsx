import { useEffect, useRef, useState } from "react";
import { t } from "./text.js";

// Unsaved edits by address: { text, base }, where `base` is the { text, sha256 } that was edited.
const unsaved = new Map();
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

async function request(source, options, words) {
  const response = await fetch(source, options).catch(() => Promise.reject(new Error(words.offline)));
  if (response.ok) return response.json();
  throw Object.assign(new Error(await response.text()), { status: response.status });
}

/** Edits the text at `source`, which is read again whenever `version` changes. `locked` says why it cannot be saved. */
export default function Editor({ source, version, locked, words, onSaved, onDone }) {
  const field = useRef(null);
  const [latest, setLatest] = useState(null);
  const [base, setBase] = useState(unsaved.get(source)?.base);
  const [dirty, setDirty] = useState(unsaved.has(source));
  const [saving, setSaving] = useState(false);
  const [error, setError] = useState("");
  const conflict = dirty && latest && latest.sha256 !== base.sha256;

  function note(edited) {
    const text = field.current.value;
    if (text === edited.text) unsaved.delete(source);
    else unsaved.set(source, { text, base: edited });
    setBase(edited);
    setDirty(unsaved.has(source));
  }

  async function load() {
    const file = await request(source, {}, words);
    if (!field.current) return;
    setLatest(file);
    if (unsaved.has(source)) return;
    if (field.current.value !== file.text) {
      field.current.value = file.text;
      field.current.setSelectionRange(0, 0);
    }
    note(file);
  }

  useEffect(() => void load().catch((failure) => setError(failure.message)), [version]);
  useEffect(() => field.current.focus(), []);

  async function save() {
    const text = field.current.value;
    const body = JSON.stringify({ text, sha256: (conflict ? latest : base).sha256 });
    setSaving(true);
    setError("");
    try {
      const saved = { text, ...(await request(source, { method: "PUT", body }, words)) };
      unsaved.delete(source);
      setLatest(saved);
      if (field.current) note(saved);
      onSaved();
    } catch (failure) {
      if (failure.status === 412) await load().catch(() => setError(failure.message));
      else setError(failure.message);
    }
    setSaving(false);
  }

  function discard() {
    if (dirty && !confirm(words.confirmDiscard)) return;
    unsaved.delete(source);
    onDone();
  }

  const canSave = dirty && !saving && !locked;
  function onKeyDown(event) {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (canSave && !conflict) save();
  }

  const problem = t(error) || (conflict && words.conflict);
  return (
    <div className="editor">
      <textarea
        ref={field}
        defaultValue={unsaved.get(source)?.text}
        readOnly={!base}
        spellCheck={false}
        aria-label={words.field}
        onInput={() => note(base)}
        onKeyDown={onKeyDown}
      />
      <footer>
        <p role="status" className={problem ? "problem" : undefined}>
          {problem || locked || (dirty ? words.unsaved : base && words.saved)}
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
