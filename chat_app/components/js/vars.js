import { useContext, useLayoutEffect, useRef } from "react";
import { StateStoreContext } from "$/utils/context-registry";

/**
 * Calls `onValue` with a state var's value and every later one; `address` comes from `js.address`.
 * As a prop, the var would skip values that arrive within one render.
 */
export function useEveryValue([state, field], onValue) {
  const store = useContext(StateStoreContext);
  const latest = useRef(onValue);
  latest.current = onValue;
  useLayoutEffect(() => {
    let last;
    const deliver = () => {
      const value = store.getSnapshot(state)[field];
      if (value === last) return;
      last = value;
      latest.current(value);
    };
    deliver();
    return store.subscribe(state, deliver);
  }, [store, state, field]);
}

/** Returns a function that waits for a value of the state var that passes its test, even if the component is gone by then. */
export function useAwaitedValue([state, field]) {
  const store = useContext(StateStoreContext);
  return (isAwaited) =>
    new Promise((resolve) => {
      const stop = store.subscribe(state, () => {
        const value = store.getSnapshot(state)[field];
        if (!isAwaited(value)) return;
        stop();
        resolve(value);
      });
    });
}
