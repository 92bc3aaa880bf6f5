import { useEffect, useLayoutEffect, useRef, useState } from "react";

const ANSWER_WAIT_MS = 1000;
const STEPS = { ArrowLeft: -1, ArrowRight: 1 };

/** A modal dialog. A `data-close` element inside closes it, as Esc does, unless it is `permanent`. */
export function ReplayDialog({ label, permanent, onClose, children }) {
  const dialog = useRef(null);
  useLayoutEffect(() => dialog.current.showModal(), []);
  return (
    <dialog
      ref={dialog}
      className="inspector"
      aria-label={label}
      data-permanent={permanent || undefined}
      onClose={() => (permanent ? dialog.current.showModal() : onClose())}
      onClick={({ target }) => target.closest("[data-close]") && dialog.current.close()}
    >
      {children}
    </dialog>
  );
}

/** Lets through the clicks that open, copy or follow a web link, and none that would act on the live page. */
export function LookOnly({ children }) {
  function guard(event) {
    const control = event.target.closest("a, button, input, label");
    if (!control || control.matches('[aria-expanded], .md button, a[href^="http" i], a[href^="mailto:" i]')) return;
    event.preventDefault();
    event.stopPropagation();
  }
  return (
    <div className="replay" onClickCapture={guard}>
      {children}
    </div>
  );
}

/** A list that scrolls to its `aria-current` item when `current` changes or when it comes into view. */
export function ShowsCurrent({ current, children }) {
  const list = useRef(null);
  useEffect(() => {
    const { current: element } = list;
    const shown = new ResizeObserver(() =>
      (element.querySelector("[aria-current=true]") ?? element.firstChild)?.scrollIntoView({ block: "nearest" }),
    );
    shown.observe(element);
    return () => shown.disconnect();
  }, [current]);
  return (
    <ol ref={list} className="event-list">
      {children}
    </ol>
  );
}

/**
 * A slider that moves at once, with one seek on its way at a time. A `data-step` child moves it by that much.
 * Anywhere in its dialog, the arrow keys step and Space plays, unless the focused control needs the key.
 */
export function Scrubber({ position, total, label, valueText, onSeek, onPlay, children }) {
  const slider = useRef(null);
  const [wanted, setWanted] = useState(null);
  const [sent, setSent] = useState(null);
  const step = (by) => setWanted((was) => Math.min(Math.max((was ?? position) + by, 1), total));

  useEffect(() => {
    if (sent === null) {
      if (wanted === null) return;
      setSent(wanted);
      onSeek(wanted);
      return;
    }
    const answered = () => {
      setWanted((was) => (was === sent ? null : was));
      setSent(null);
    };
    if (position === sent) return answered();
    const timer = setTimeout(answered, ANSWER_WAIT_MS);
    return () => clearTimeout(timer);
  }, [sent, position === sent, wanted === null]);

  useEffect(() => slider.current.focus(), []);
  useEffect(() => {
    const listening = new AbortController();
    const onKey = (event) => {
      const { key, target } = event;
      if (event.altKey || event.ctrlKey || event.metaKey || target.matches("input:not([type=range]), select, pre"))
        return;
      if (key in STEPS) step(STEPS[key]);
      else if (key === " " && !target.matches("button, summary")) onPlay();
      else return;
      event.preventDefault();
    };
    slider.current.closest("dialog").addEventListener("keydown", onKey, { signal: listening.signal });
    return () => listening.abort();
  });

  function onClick({ target }) {
    const by = target.closest("[data-step]")?.dataset.step;
    if (by) step(Number(by));
  }

  return (
    <div className="scrubber" onClick={onClick}>
      <input
        ref={slider}
        type="range"
        min={1}
        max={total}
        value={wanted ?? position}
        aria-label={label}
        aria-valuetext={valueText}
        onChange={({ target }) => setWanted(target.valueAsNumber)}
      />
      {children}
    </div>
  );
}
