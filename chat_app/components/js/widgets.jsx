import { useContext, useEffect, useState, useSyncExternalStore } from "react";
import { EventLoopContext } from "$/utils/context-registry";
import { copyText } from "./markup.jsx";
import { quantity } from "./text.js";
import { useEveryValue } from "./vars.js";

// One timer for all clocks, so that twenty of them cost one frame a second.
const clocks = new Set();
let ticks = 0;
let timer;

function onEverySecond(clock) {
  if (!clocks.size)
    timer = setInterval(() => {
      ticks++;
      for (const tick of clocks) tick();
    }, 1000);
  clocks.add(clock);
  return () => clocks.delete(clock) && !clocks.size && clearInterval(timer);
}

/** The time since `since` (epoch seconds), counting on. */
export function Elapsed({ since }) {
  useSyncExternalStore(
    onEverySecond,
    () => ticks,
    () => 0,
  );
  const seconds = Math.max(0, Math.floor(Date.now() / 1000 - since));
  return (
    <span className="elapsed">
      {quantity(seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`)}
    </span>
  );
}

function onNetworkChange(listener) {
  const listening = new AbortController();
  for (const type of ["online", "offline"]) addEventListener(type, listener, listening);
  return () => listening.abort();
}

/** Shows its children while the page cannot reach the server. */
export function WhileDisconnected({ children }) {
  const [, errors] = useContext(EventLoopContext);
  const online = useSyncExternalStore(
    onNetworkChange,
    () => navigator.onLine,
    () => true,
  );
  return errors.length || !online ? children : null;
}

/** Shows its children for a while each time `number` goes up. */
export function Briefly({ number, children }) {
  const [seen, setSeen] = useState(() => Number(globalThis.sessionStorage?.getItem("threadfold:notice")));
  useEffect(() => {
    if (!number) return;
    sessionStorage.setItem("threadfold:notice", number);
    const timer = setTimeout(() => setSeen(number), 8000);
    return () => clearTimeout(timer);
  }, [number]);
  return number && number !== seen ? <div onClick={() => setSeen(number)}>{children}</div> : null;
}

export function CopyOnChange({ source }) {
  useEveryValue(source, (text) => text && copyText(text));
  return null;
}
