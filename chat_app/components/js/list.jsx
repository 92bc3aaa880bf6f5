import { memo, useCallback, useEffect, useLayoutEffect, useMemo, useRef, useState, useSyncExternalStore } from "react";
import { Virtualizer } from "virtua";
import { Mounted, Slot, useFollowing } from "./following.jsx";
import { storeOf } from "./store.js";
import { useEveryValue } from "./vars.js";

const CONFIRM_EVERY = 32;
const MOST_ARRIVED = 4;
// None is kept while following a stream: virtua would unmount it at each scroll, and mount it again at each pause.
const BUFFER_PX = 400;
const RETRY_MS = 2000;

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
  const layout = useStored(store, null, () => store.layout);
  const { keys, scope } = layout;
  const scroller = useRef(null);
  const list = useRef(null);
  // Asked to keep its place before it has measured itself, virtua waits for a scroll that never comes.
  // A list that stands at its start, and does not follow its end, should show what comes in there.
  const prepended = usePrepended(keys) && list.current?.viewportSize > 0 && (follow || list.current.scrollOffset > 0);
  const [standing, following] = useFollowing(scroller, store, layout, follow);
  const toEnd = () => following.current?.toEnd();
  const arrived = useArrivedAtEnd(keys);
  const kept = [...useKeptRows(scroller, keys), ...(follow && standing !== "away" ? arrived : [])];
  useReachStart(scroller, keys[0], hasOlder, standing === "away", onReachStart);

  useEffect(() => {
    store.toEnd = toEnd;
    store.scrollTo = (key) => {
      const index = store.layout.keys.indexOf(key);
      if (index < 0) return false;
      following.current?.leave();
      list.current.scrollToIndex(index, { align: "center" });
      return true;
    };
  });

  return (
    <div
      className={className}
      data-away={standing === "away" || undefined}
      data-empty={!keys.length || undefined}
      onClick={({ target }) => target.closest("[data-to-end]") && toEnd()}
    >
      <div className="scroller" ref={scroller} role="region" aria-label={label} tabIndex={0}>
        <Virtualizer
          key={scope}
          ref={list}
          as={Mounted}
          item={Slot}
          data={keys}
          shift={prepended}
          keepMounted={kept}
          bufferSize={standing === "growing" ? 0 : BUFFER_PX}
        >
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
  useLayoutEffect(() => {
    first.current = keys[0];
  }, [keys]);
  return first.current !== keys[0] && keys.includes(first.current);
}

/** The indexes of the newest rows at the end. Kept mounted, they show in their first frame, before virtua scrolls to them. */
function useArrivedAtEnd(keys) {
  const known = useRef([]);
  useLayoutEffect(() => {
    known.current = keys.slice(-2 * MOST_ARRIVED);
  }, [keys]);
  return useMemo(() => {
    const last = keys.slice(-MOST_ARRIVED);
    const arrived = last.slice(last.findIndex((key) => !known.current.includes(key)));
    return arrived.map((_, back) => keys.length - 1 - back);
  }, [keys]);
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
  if (!held) return [];
  const [anchor, end, focused] = JSON.parse(held).map((key) => (key ? keys.indexOf(key) : -1));
  const selected = [anchor, end].filter((index) => index >= 0);
  const first = Math.min(...selected);
  const between = Array.from({ length: selected.length && Math.max(...selected) - first + 1 }, (_, n) => first + n);
  return focused < 0 ? between : [...between, focused];
}

function useReachStart(scroller, firstKey, enabled, reading, onReach) {
  useEffect(() => {
    if (!enabled) return;
    const element = scroller.current;
    let asked = 0;
    const check = () => {
      // While virtua keeps its place above new rows, it takes any growth for part of them. So none come unless needed.
      const near = reading ? element.clientHeight : 0;
      if (element.scrollTop > near || Date.now() - asked < RETRY_MS) return;
      asked = Date.now();
      onReach();
    };
    // The timer covers a list too short to scroll, and a page that failed to load.
    const checkLater = (ms) =>
      setTimeout(() => {
        check();
        timer = checkLater(RETRY_MS);
      }, ms);
    let timer = checkLater(250);
    element.addEventListener("scroll", check, { passive: true });
    return () => {
      clearTimeout(timer);
      element.removeEventListener("scroll", check);
    };
  }, [firstKey, enabled, reading]);
}
