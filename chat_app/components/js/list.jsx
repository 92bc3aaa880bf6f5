import { memo, useCallback, useEffect, useLayoutEffect, useRef, useState, useSyncExternalStore } from "react";
import { Virtualizer } from "virtua";
import { storeOf } from "./store.js";
import { useEveryValue } from "./vars.js";

const CONFIRM_EVERY = 32;
const NEAR_END_PX = 24;

// virtua mounts rows while it measures others. The browser reports that as an error, and measures them a frame later.
globalThis.addEventListener?.(
  "error",
  (event) => event.message?.startsWith("ResizeObserver loop") && event.stopImmediatePropagation(),
  { capture: true },
);

/** Applies patches to a store. It draws nothing, so a patch re-renders only the rows that it changes. */
export function PatchFeed({ name, source, onConfirm, onLost, children }) {
  useEveryValue(source, (patch) => {
    if (!patch.length) return;
    if (!storeOf(name).apply(patch)) onLost();
    else if (patch[0] % CONFIRM_EVERY === 0) onConfirm(patch[0]);
  });
  return children;
}

function useStored(store, key, read) {
  const subscribe = useCallback((listener) => store.subscribe(key, listener), [store, key]);
  return useSyncExternalStore(subscribe, read, read);
}

const StoredRow = memo(function StoredRow({ store, id, View }) {
  const row = useStored(store, id, () => store.byKey.get(id));
  return row ? <View row={row} /> : null;
});

/**
 * A virtual list of a store's rows, each drawn by `view`. With `follow` it keeps to its end until the reader scrolls up.
 * `children` stand beside the scrolling part; a `data-to-end` element among them scrolls to the end.
 */
export function RowList({ name, view, label, follow, hasOlder, onReachStart, className, children }) {
  const store = storeOf(name);
  const { keys, scope } = useStored(store, null, () => store.layout);
  const scroller = useRef(null);
  const list = useRef(null);
  // Asked to keep its place before it has measured itself, virtua waits for a scroll that never comes.
  const prepended = usePrepended(keys) && list.current?.viewportSize > 0;
  const [away, toEnd, leave] = useFollowing(scroller, scope, follow);
  const kept = useKeptRows(scroller, keys);
  useReachStart(scroller, keys[0], hasOlder, onReachStart);

  useEffect(() => {
    store.toEnd = toEnd;
    store.scrollTo = (key) => {
      const index = store.layout.keys.indexOf(key);
      if (index < 0) return false;
      leave();
      list.current.scrollToIndex(index, { align: "center" });
      return true;
    };
  });

  return (
    <div
      className={className}
      data-away={away || undefined}
      data-empty={!keys.length || undefined}
      onClick={({ target }) => target.closest("[data-to-end]") && toEnd()}
    >
      <div className="scroller" ref={scroller} role="region" aria-label={label} tabIndex={0}>
        <Virtualizer key={scope} ref={list} data={keys} shift={prepended} keepMounted={kept} bufferSize={400}>
          {(key) => <StoredRow key={key} id={key} store={store} View={view} />}
        </Virtualizer>
      </div>
      {children}
    </div>
  );
}

/** Whether rows have come in above those of the last render. Several patches can fall into one render. */
function usePrepended(keys) {
  const first = useRef(undefined);
  useLayoutEffect(() => void (first.current = keys[0]), [keys]);
  return first.current !== keys[0] && keys.includes(first.current);
}

function useFollowing(scroller, scope, enabled) {
  const pinned = useRef(enabled);
  const [away, setAway] = useState(false);
  const pin = (value) => setAway(!(pinned.current = value));
  const stick = () => {
    if (pinned.current) scroller.current.scrollTop = 1e9;
  };
  const toEnd = () => {
    pin(true);
    stick();
  };

  useLayoutEffect(() => {
    if (!enabled) return;
    const element = scroller.current;
    let top = element.scrollTop;
    const onScroll = () => {
      const now = element.scrollTop;
      if (now < top || !pinned.current) pin(element.scrollHeight - now - element.clientHeight < NEAR_END_PX);
      top = now;
    };
    // Growth would otherwise pull the view back before the wheel's first scroll event arrives.
    const onWheel = ({ deltaY }) => deltaY < 0 && element.scrollTop > 0 && pin(false);
    // Opening a row should leave it where it is, under the pointer.
    const onClick = ({ target }) => target.closest("[aria-expanded=false]") && (pinned.current = false);
    const listening = new AbortController();
    const options = { capture: true, passive: true, signal: listening.signal };
    element.addEventListener("scroll", onScroll, options);
    element.addEventListener("wheel", onWheel, options);
    element.addEventListener("click", onClick, options);
    // A ResizeObserver on the rows would loop with the list's own, so its height attribute is watched instead.
    const grown = new MutationObserver(() => {
      if (!pinned.current) return onScroll();
      stick();
      top = element.scrollTop; // A row that was shorter than guessed moves the view up, and that is not the reader.
    });
    grown.observe(element.firstChild, { attributeFilter: ["style"] });
    const resized = new ResizeObserver(stick);
    resized.observe(element);
    toEnd();
    return () => {
      listening.abort();
      grown.disconnect();
      resized.disconnect();
    };
  }, [scope, enabled]);

  return [enabled && away, toEnd, () => pin(false)];
}

/** The indexes of the rows that hold the selection or the focus, which must stay mounted. */
function useKeptRows(scroller, keys) {
  const [held, setHeld] = useState("");
  useEffect(() => {
    const keyOf = (node) => {
      const row = (node?.closest ? node : node?.parentElement)?.closest("[data-key]");
      return scroller.current?.contains(row) ? row.dataset.key : null;
    };
    const update = () => {
      const selection = getSelection();
      const ends = selection.isCollapsed ? [null, null] : [keyOf(selection.anchorNode), keyOf(selection.focusNode)];
      setHeld(JSON.stringify([...ends, keyOf(document.activeElement)]));
    };
    const listening = new AbortController();
    for (const type of ["selectionchange", "focusin"]) document.addEventListener(type, update, listening);
    return () => listening.abort();
  }, []);
  if (!held) return undefined;
  const [anchor, end, focused] = JSON.parse(held).map((key) => (key ? keys.indexOf(key) : -1));
  const selected = [anchor, end].filter((index) => index >= 0);
  const first = Math.min(...selected);
  const between = Array.from({ length: selected.length && Math.max(...selected) - first + 1 }, (_, n) => first + n);
  return focused < 0 ? between : [...between, focused];
}

function useReachStart(scroller, firstKey, enabled, onReach) {
  useEffect(() => {
    if (!enabled) return;
    const element = scroller.current;
    let asked = 0;
    const check = () => {
      if (element.scrollTop > element.clientHeight || Date.now() - asked < 2000) return;
      asked = Date.now();
      onReach();
    };
    // The interval covers a list too short to scroll, and a page that failed to load.
    const timer = setInterval(check, 250);
    const onScroll = () => element.scrollTop === 0 && check();
    element.addEventListener("scroll", onScroll, { passive: true });
    return () => {
      clearInterval(timer);
      element.removeEventListener("scroll", onScroll);
    };
  }, [firstKey, enabled]);
}
