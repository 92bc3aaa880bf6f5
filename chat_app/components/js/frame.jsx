import { useEffect, useState, useSyncExternalStore } from "react";
import { useLocation, useNavigate } from "react-router";
import { focusComposer } from "./controls.jsx";
import { useEveryValue } from "./vars.js";

const COLLAPSED = "threadfold:sidebar-collapsed";
const isNarrow = () => matchMedia("(max-width: 48rem)").matches;
const command = (name) => [...document.querySelectorAll(`[data-command=${name}]`)];

if (globalThis.document) {
  sessionStorage.setItem("threadfold:utc-offset", -new Date().getTimezoneOffset());
  sessionStorage.removeItem("threadfold:inspector"); // it outlasts a reconnection, but not a reload
  document.documentElement.toggleAttribute("data-collapsed", localStorage.getItem(COLLAPSED) === "true");
}

/**
 * Folds the sidebar away, or on a narrow screen opens it as a sheet. Also the keys for that and for a new chat,
 * and the `data-to-composer` controls, which pass the focus on.
 */
export function SidebarControl() {
  const [sheet, setSheet] = useState(false);
  const { key } = useLocation();
  useEffect(() => setSheet(false), [key]);

  useEffect(() => {
    if (!sheet) return;
    const [main, before] = [document.querySelector("main"), document.activeElement];
    main.inert = document.documentElement.toggleAttribute("data-sheet", true);
    document.querySelector(".sidebar [data-command=toggle-sidebar]").focus();
    return () => {
      main.inert = document.documentElement.toggleAttribute("data-sheet", false);
      before.focus();
    };
  }, [sheet]);

  useEffect(() => {
    function toggle() {
      if (isNarrow()) return setSheet((open) => !open);
      const hadFocus = document.activeElement.matches(".sidebar *, [data-command=toggle-sidebar]");
      localStorage.setItem(COLLAPSED, document.documentElement.toggleAttribute("data-collapsed"));
      if (hadFocus) for (const button of command("toggle-sidebar")) button.focus();
    }
    function onKeyDown(event) {
      if (document.querySelector("dialog:modal") || event.altKey) return;
      const chord = `${event.ctrlKey || event.metaKey ? "mod+" : ""}${event.shiftKey ? "shift+" : ""}${event.key?.toLowerCase()}`;
      if (chord === "mod+b") toggle();
      else if (chord === "mod+shift+o") command("new-chat")[0].click();
      else if (chord === "escape" && sheet) setSheet(false);
      else return;
      event.preventDefault();
      event.stopPropagation();
    }
    function onClick({ target, detail }) {
      if (target.closest?.("[data-command=toggle-sidebar]")) toggle();
      else if (target.closest?.(".sidebar > .side-item")) setSheet(false);
      else if (target.closest?.("[data-to-composer]")) focusComposer(detail === 0);
    }
    const listening = new AbortController();
    const { signal } = listening;
    addEventListener("keydown", onKeyDown, { signal, capture: true });
    addEventListener("click", onClick, { signal });
    addEventListener("resize", () => isNarrow() || setSheet(false), { signal });
    return () => listening.abort();
  }, [sheet]);

  return sheet ? <div className="sheet-shade" onClick={() => setSheet(false)} /> : null;
}

function onVisibilityChange(listener) {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}

/**
 * Keeps the tab's title, which counts the threads that want the user: `others`, and this one if it is `waiting` or has an
 * ending that is `unseen` (the thread's id). An ending counts as seen once the page is visible.
 */
export function TabTitle({ text, others, waiting, unseen, onSeen }) {
  const visible = useSyncExternalStore(
    onVisibilityChange,
    () => !document.hidden,
    () => true,
  );
  const count = others + (waiting || (unseen && !visible) ? 1 : 0);
  useEffect(() => {
    document.title = count ? `(${count}) ${text}` : text;
  }, [count, text]);
  useEffect(() => {
    if (unseen && visible) onSeen(unseen);
  }, [unseen, visible]);
  return null;
}

/** A desktop notification for each run that ends while the page is not focused, if the user has asked for them. */
export function Notifier({ source, outcomes, untitled }) {
  const navigate = useNavigate();
  useEveryValue(source, (endings) => endings.forEach(announce));

  function announce({ run, thread, title, status, excerpt }) {
    const wanted =
      localStorage.getItem("threadfold:notify") === "on" && globalThis.Notification?.permission === "granted";
    if (!wanted || document.hasFocus()) return;
    try {
      // The tag makes one notification of those from several tabs.
      const notification = new Notification(title || untitled, { body: excerpt || outcomes[status], tag: run });
      notification.onclick = () => {
        window.focus();
        navigate(`/chat/${thread}`);
        notification.close();
      };
    } catch {
      // Phones allow notifications from service workers only.
    }
  }
  return null;
}
