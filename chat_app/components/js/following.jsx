// Keeps a virtual list at its end until the reader leaves it.
//
// Scrolling for each new line would cost a second layout and an extra frame. So while the list is pinned, its mounted
// rows stand in normal flow on the list's bottom edge, where growth pushes them up, and virtua learns of it only now and
// then. It measures a gauge in each row, and passes over one that is not displayed. The rules are in transcript.css.

import { useLayoutEffect, useRef, useState } from "react";
import { EDITS } from "./store.js";

const NEAR_END_PX = 24;
const MEASURE_MS = 1000;
const QUIET_MS = 2000;
const OPENING_MS = 1000;

export function Mounted({ ref, style, children }) {
  return (
    <div ref={ref} style={style}>
      <div className="mounted">{children}</div>
    </div>
  );
}

export function Slot({ ref, style, children }) {
  return (
    <div style={style}>
      {children}
      <div ref={ref} className="gauge" />
    </div>
  );
}

/** Returns how the list stands ("away", "pinned", or "growing" while pinned), and a ref to `toEnd` and `leave`. */
export function useFollowing(scroller, store, { scope, keys }, enabled) {
  const [standing, setStanding] = useState("pinned");
  const following = useRef(null);
  useLayoutEffect(() => {
    if (!enabled) return;
    following.current = follow(scroller.current, store, setStanding);
    return () => {
      following.current.stop();
      following.current = null;
    };
  }, [scope, enabled]);
  useLayoutEffect(() => following.current?.awaitNewRows(), [keys]);
  return [enabled ? standing : "", following];
}

function follow(scroller, store, report) {
  const list = scroller.firstChild;
  const mounted = list.firstChild;
  let pinned = false;
  let top = 0;
  let timer = 0;
  let quiet = 0;
  let opening = 0;

  function scrollTo(offset) {
    scroller.scrollTop = offset;
    top = scroller.scrollTop; // Whichever way that went, it was not the reader.
  }

  function pin() {
    pinned = true;
    mounted.toggleAttribute("data-pinned", pinned);
    report("pinned");
  }

  /** Hands the rows back to virtua, whose positions lack the latest growth, without moving what is in view. */
  function unpin() {
    if (!pinned) return;
    clearTimeout(quiet);
    const edge = scroller.getBoundingClientRect().top;
    const inView = [...mounted.children].find((slot) => slot.getBoundingClientRect().bottom > edge);
    const before = inView?.getBoundingClientRect().top;
    pinned = false;
    mounted.toggleAttribute("data-pinned", pinned);
    measure();
    const growth = inView?.getBoundingClientRect().top - before;
    if (!(Math.abs(growth) >= 1)) return;
    mounted.style.height = `${list.offsetHeight + growth}px`; // room to scroll, until virtua has caught up
    scrollTo(scroller.scrollTop + growth);
  }

  function leave() {
    unpin();
    report("away");
  }

  function measure() {
    clearTimeout(timer);
    timer = 0;
    mounted.removeAttribute("data-growing");
  }

  function deferMeasuring() {
    // In a list too short to scroll, growth would push the first rows out at the top.
    if (timer || !pinned || !top) return;
    mounted.setAttribute("data-growing", "");
    timer = setTimeout(() => requestAnimationFrame(measure), MEASURE_MS);
    report("growing");
    clearTimeout(quiet);
    quiet = setTimeout(() => report("pinned"), QUIET_MS);
  }

  /** Scrolling by virtua's guess at their height would unmount rows that are wanted again a frame later. */
  function awaitNewRows() {
    measure();
    if (!pinned || !top) return;
    measured.takeRecords();
    requestAnimationFrame(() => setTimeout(stick));
  }

  const stick = () => pinned && scrollTo(1e9);

  function judge() {
    if (scroller.scrollHeight - top - scroller.clientHeight >= NEAR_END_PX) leave();
    else if (!opening) pin();
  }

  /** A row that opens should stay where it is, under the pointer. Its content comes a moment later. */
  function onClick({ target }) {
    if (!target.closest("[aria-expanded=false]")) return;
    unpin();
    clearTimeout(opening);
    opening = setTimeout(() => {
      opening = 0;
      if (!pinned) judge();
    }, OPENING_MS);
  }

  function onScroll() {
    const was = top;
    top = scroller.scrollTop;
    if (pinned ? top < was : top !== was) judge();
  }

  function onMeasured() {
    mounted.style.height = "";
    if (pinned) return stick();
    top = scroller.scrollTop;
    judge();
  }

  const listening = new AbortController();
  const listen = (type, listener) =>
    scroller.addEventListener(type, listener, { capture: true, passive: true, signal: listening.signal });
  listen("scroll", onScroll);
  // Growth would otherwise pull the view back before the wheel's first scroll event arrives.
  listen("wheel", ({ deltaY }) => deltaY < 0 && top > 0 && leave());
  listen("click", onClick);
  // A ResizeObserver on the list would loop with virtua's own, so its height attribute is watched instead.
  const measured = new MutationObserver(onMeasured);
  measured.observe(list, { attributeFilter: ["style"] });
  const resized = new ResizeObserver(stick);
  resized.observe(scroller);
  const unsubscribe = store.subscribe(EDITS, deferMeasuring);
  pin();

  function stop() {
    listening.abort();
    measured.disconnect();
    resized.disconnect();
    unsubscribe();
    clearTimeout(opening);
    unpin();
  }

  function toEnd() {
    pin();
    stick();
  }

  return { toEnd, leave, awaitNewRows, stop };
}
