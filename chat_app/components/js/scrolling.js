// Scrolls a virtual list to a place in one of its rows.

// The list goes on measuring rows, and moving them, for some frames after a jump.
const STEADY_FRAMES = 20;

/**
 * Waits for the row `key` to be in the store and mounted, then calls `adjust(row)` each frame until it no longer
 * returns that something had to move. The reader's own scrolling ends it.
 */
export function scrollToRow(store, scroller, key, adjust, signal) {
  const done = new AbortController();
  signal?.addEventListener("abort", () => done.abort(), done);
  for (const type of ["wheel", "touchstart", "pointerdown"]) {
    scroller.addEventListener(type, () => done.abort(), { signal: done.signal, passive: true });
  }
  const step = (steady) => {
    if (done.signal.aborted || steady > STEADY_FRAMES) return done.abort();
    const row = scroller.querySelector(`[data-key="${CSS.escape(key)}"]`);
    const moved = row ? adjust(row) : store.scrollTo(key);
    requestAnimationFrame(() => step(moved ? 0 : steady + 1));
  };
  if (store.byKey.has(key)) return step(0);
  const stopWaiting = store.subscribe(key, () => requestAnimationFrame(() => step(0)));
  done.signal.addEventListener("abort", stopWaiting);
}
