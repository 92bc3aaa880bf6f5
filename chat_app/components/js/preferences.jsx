import { Children, useState } from "react";
import { useNavigate } from "react-router";
import { run } from "./commands.js";
import { compose, useThread } from "./composer.jsx";
import { changeDraft } from "./drafts.js";

const NOTIFY = "threadfold:notify";
const YEAR_SECONDS = 365 * 24 * 3600;

const cookie = (name) => globalThis.document?.cookie.match(`(?:^|; )threadfold_${name}=([\\w-]+)`)?.[1] ?? "";

function setCookie(name, value) {
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS
  document.cookie = `threadfold_${name}=${value}; path=${import.meta.env.BASE_URL}; max-age=${value ? YEAR_SECONDS : 0}; samesite=lax`;
}

export function choose(name, value) {
  setCookie(name, value);
  run(name);
}

// Safari drops a cookie that a script set after a week, so each visit renews them.
for (const name of ["theme", "lang", "usage"]) if (cookie(name)) setCookie(name, cookie(name));

/** A form that a click has opened may lie below the edge. */
const reveal = ({ target }) =>
  requestAnimationFrame(() => target.closest("[data-open]")?.scrollIntoView({ block: "nearest" }));

/** Mounts one child at a time. `sections` has the `[icon, label, isOffered]` of each. */
export function Sections({ sections, label, children }) {
  const [shown, setShown] = useState(0);
  return (
    <>
      <nav aria-label={label}>
        {sections.map(
          ([icon, name, isOffered], index) =>
            isOffered && (
              <button
                key={icon}
                type="button"
                className="side-item"
                aria-current={index === shown}
                onClick={() => setShown(index)}
              >
                <span className={`icon i-${icon}`} aria-hidden="true" />
                {name}
              </button>
            ),
        )}
      </nav>
      <section key={shown} aria-label={sections[shown][1]} tabIndex={0} onClick={reveal}>
        {Children.toArray(children)[shown]}
      </section>
    </>
  );
}

/** A choice that is kept in a cookie, where the pages that the server draws can see it too. */
export function CookieSelect({ name, reloads, ...attributes }) {
  function onChange({ target }) {
    choose(name, target.value);
    if (reloads) location.reload();
  }
  return <select {...attributes} name={name} defaultValue={cookie(name)} onChange={onChange} />;
}

/** The children name the setting. `words` has the rest, and the reason for each way in which it can fail. */
export function NotificationSetting({ words, children }) {
  const permission = () => (!isSecureContext ? "insecure" : (globalThis.Notification?.permission ?? "unavailable"));
  const [wanted, setWanted] = useState(() => localStorage.getItem(NOTIFY) === "on");
  const [status, setStatus] = useState(permission);
  const isOn = wanted && status === "granted";

  async function toggle() {
    if (permission() === "default") await Notification.requestPermission();
    const turnsOn = !isOn && permission() === "granted";
    localStorage.setItem(NOTIFY, turnsOn ? "on" : "off");
    setWanted(turnsOn);
    setStatus(permission());
  }

  function test() {
    try {
      new Notification("Threadfold", { body: words.sample });
      setStatus(permission());
    } catch {
      setStatus("unavailable"); // Phones allow notifications from service workers only.
    }
  }

  return (
    <div className="setting">
      <div>
        {children}
        <p role="status" className="problem">
          {words[status]}
        </p>
        {isOn && (
          <button type="button" className="button" onClick={test}>
            {words.test}
          </button>
        )}
      </div>
      <button
        type="button"
        role="switch"
        className="switch"
        aria-label={words.label}
        aria-checked={isOn}
        onClick={toggle}
      />
    </div>
  );
}

/** Closes its dialog and goes to the new chat, with `text` added to the draft there. */
export function DraftButton({ text, ...attributes }) {
  const thread = useThread();
  const navigate = useNavigate();
  function onClick({ target }) {
    target.closest("dialog").close();
    if (thread) changeDraft("", (draft) => ({ text: draft.text?.trim() ? `${draft.text.trimEnd()}\n${text}` : text }));
    else compose(text);
    navigate("/", { replace: !thread });
  }
  return <button {...attributes} type="button" onClick={onClick} />;
}

/** A form in an Opener that posts its one file to `url`, and closes once the server has accepted it. */
export function FileForm({ url, silence, onDone, children }) {
  const [error, setError] = useState("");
  const [busy, setBusy] = useState(false);
  async function onSubmit(event) {
    event.preventDefault();
    if (busy) return;
    const form = event.target;
    setBusy(true);
    setError("");
    const response = await fetch(url, { method: "POST", body: form.querySelector("input").files[0] }).catch(() => null);
    setBusy(false);
    if (!response?.ok) return setError((await response?.text()) || silence);
    onDone();
    form.querySelector("[data-opens]").click();
  }
  return (
    <form className="ask" aria-busy={busy} onSubmit={onSubmit}>
      {children}
      {error && <p role="alert">{error}</p>}
    </form>
  );
}
