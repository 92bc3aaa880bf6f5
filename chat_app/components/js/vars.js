import { useContext, useLayoutEffect, useRef } from "react";
import { StateStoreContext } from "$/utils/context-registry";

/**
 * Calls `onValue` with every value that a state var takes; `address` comes from `js.address`.
 * As a prop, the var would skip values that arrive within one render.
 */
export function useEveryValue([state, field], onValue) {
  const store = useContext(StateStoreContext);
  const latest = useRef(onValue);
  latest.current = onValue;
  useLayoutEffect(() => {
    let last = store.getSnapshot(state)?.[field];
    return store.subscribe(state, () => {
      const value = store.getSnapshot(state)[field];
      if (value !== last) latest.current((last = value));
    });
  }, [store, state, field]);
}
