import { useEffect, useRef } from "react";

let last = Date.now();
/** Numbers a question to the server, so that an answer to any other, even one from before a reload, is ignored. */
export const nextNumber = () => ++last;

export const isMac = () => /Mac|iPhone|iPad/.test(navigator.platform);

export function run(command, detail) {
  dispatchEvent(new CustomEvent(`threadfold:${command}`, { detail }));
}

/** Calls `onCommand` for `run(command)`, and for Ctrl or Cmd with `letter` unless it returns false. */
export function useCommand(command, letter, onCommand) {
  const latest = useRef(onCommand);
  latest.current = onCommand;
  useEffect(() => {
    const listening = new AbortController();
    const onKeyDown = (event) => {
      const held = (event.metaKey || (event.ctrlKey && !isMac())) && !event.shiftKey && !event.altKey;
      if (held && event.key?.toLowerCase() === letter && latest.current() !== false) event.preventDefault();
    };
    addEventListener(`threadfold:${command}`, ({ detail }) => latest.current(detail), listening);
    if (letter) addEventListener("keydown", onKeyDown, listening);
    return () => listening.abort();
  }, []);
}
