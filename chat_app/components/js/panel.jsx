import { lazy, Suspense, useEffect, useRef, useState } from "react";
import { editsKey, recall, useDraft } from "./drafts.js";

const DRAWER = "(max-width: 62rem)"; // as in panel.css
const WIDTH_KEY = "threadfold:panel-width";
const OPEN_AFTER_MS = 100;

/** Accepts the server's offer to open the panel, unless it is withdrawn first or the panel would cover the chat. */
export function AcceptOffer({ offer, onAccept }) {
  useEffect(() => {
    if (!offer) return;
    const timer = setTimeout(() => matchMedia(DRAWER).matches || onAccept(offer), OPEN_AFTER_MS);
    return () => clearTimeout(timer);
  }, [offer]);
  return null;
}

/** A resizable side pane; on a narrow screen, a drawer over the page. It takes the focus only if the user asked for it. */
export function Pane({ label, resizeLabel, asked, onClose, onReturn, children }) {
  const pane = useRef(null);
  const [percent, setPercent] = useState(() => Number(localStorage.getItem(WIDTH_KEY)) || 42);
  const resize = (wanted) => {
    const width = Math.round(Math.min(70, Math.max(25, wanted)) * 10) / 10;
    setPercent(width);
    localStorage.setItem(WIDTH_KEY, width);
  };

  useEffect(() => {
    const element = pane.current;
    const opener = document.activeElement;
    const drawer = matchMedia(DRAWER);
    const behind = [...element.parentElement.querySelectorAll(":scope > :is(main, nav, aside):not(.panel)")];
    const cover = (covered) => {
      for (const each of behind) each.inert = covered;
    };
    if (drawer.matches || (asked && opener.matches("button, a"))) element.focus();
    cover(drawer.matches);
    const listening = new AbortController();
    drawer.addEventListener("change", () => cover(drawer.matches), listening);
    addEventListener("focus", () => onReturn(), listening);
    return () => {
      listening.abort();
      cover(false);
      queueMicrotask(() => document.activeElement === document.body && opener.focus({ preventScroll: true }));
    };
  }, []);

  function onKeyDown(event) {
    if (event.key !== "Escape" || event.target.matches("textarea")) return;
    event.preventDefault();
    event.stopPropagation();
    onClose();
  }

  return (
    <aside
      ref={pane}
      className="panel"
      aria-label={label}
      tabIndex={-1}
      style={{ "--width": `${percent}vw` }}
      onKeyDown={onKeyDown}
    >
      <div
        className="panel-grip"
        role="separator"
        tabIndex={0}
        aria-label={resizeLabel}
        aria-orientation="vertical"
        aria-valuenow={percent}
        onPointerDown={(event) => event.target.setPointerCapture(event.pointerId)}
        onPointerMove={(event) =>
          event.target.hasPointerCapture(event.pointerId) && resize(100 - (100 * event.clientX) / innerWidth)
        }
        onKeyDown={({ key }) => key.startsWith("Arrow") && resize(percent + (key === "ArrowLeft" ? 2 : -2))}
      />
      {children}
    </aside>
  );
}

const Editor = lazy(() => import("./editor.jsx"));

export function FileEditor(props) {
  return (
    <Suspense>
      <Editor key={props.source} {...props} />
    </Suspense>
  );
}

/** Shows its children while the file has unsaved edits. */
export function WhileEdited({ file, children }) {
  return useDraft(() => "text" in recall(editsKey(file), {})) ? children : null;
}
