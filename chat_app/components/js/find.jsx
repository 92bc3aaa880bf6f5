import { useEffect, useRef, useState } from "react";
import { nextNumber, useCommand } from "./commands.js";
import { useThread } from "./composer.jsx";
import { highlight, patternOf, scrollToMatch, scrollerOf } from "./highlight.js";
import { storeOf } from "./store.js";
import { fill } from "./text.js";
import { useEveryValue } from "./vars.js";

const PAUSE_MS = 150;

export function FindBar(props) {
  const thread = useThread();
  const [openIn, setOpenIn] = useState(null);
  const [calls, setCalls] = useState(0);
  useCommand("find", "f", () => {
    if (!thread || document.querySelector("dialog:modal")) return false;
    setOpenIn(thread);
    setCalls(calls + 1);
  });
  useEffect(() => () => setOpenIn(null), [thread]);
  return openIn === thread ? <OpenFindBar {...props} calls={calls} onClose={() => setOpenIn(null)} /> : null;
}

/** Its children are an `input`, an `output`, and buttons with `data-step` or `data-close`. */
function OpenFindBar({ list, source, version, words, calls, onAsk, onReveal, onClose, children, ...attributes }) {
  const store = storeOf(list);
  const bar = useRef(null);
  const [opener] = useState(document.activeElement);
  const [phrase, setPhrase] = useState("");
  const [found, setFound] = useState(null);
  const [place, setPlace] = useState(null);
  const asked = useRef(null);
  const isFresh = found?.phrase === phrase;
  const index = isFresh ? found.places.findIndex(({ row, nth }) => row === place?.row && nth === place.nth) : -1;

  useEffect(() => {
    const field = bar.current.querySelector("input");
    field.focus();
    field.select();
  }, [calls]);

  useEffect(() => {
    const number = nextNumber();
    asked.current = number;
    if (!phrase) return;
    const timer = setTimeout(() => onAsk(number, phrase), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [phrase, version]);

  useEveryValue(source, ({ number, rows, more, failed }) => {
    if (number !== asked.current) return;
    const places = rows.flatMap(([anchor, row, count]) =>
      Array.from({ length: count }, (_, nth) => ({ anchor, row, nth })),
    );
    setFound({ phrase, places, more, failed });
    if (!isFresh || !place) setPlace(nearest(store, places));
  });

  useEffect(() => {
    const showing = new AbortController();
    highlight(patternOf([phrase]), isFresh ? place : null, true, showing.signal);
    if (isFresh && place) {
      if (!store.byKey.has(place.row)) onReveal(0, place.anchor, []);
      scrollToMatch(store, patternOf([phrase]), place, showing.signal);
    }
    return () => showing.abort();
  }, [phrase, isFresh, place]);

  useEffect(() => {
    const total = isFresh ? found.places.length : 0;
    const text = !isFresh ? words.searching : found.failed ? words.failed : total ? words.count : words.none;
    const counted = fill(text, { number: index + 1, total: found?.more ? `${total}+` : total });
    bar.current.querySelector("output").value = phrase ? counted : "";
    for (const button of bar.current.querySelectorAll("[data-step]")) button.ariaDisabled = !total;
  });

  function step(by) {
    if (isFresh && found.places.length) setPlace({ ...found.places.at((index + by) % found.places.length) });
  }

  function close() {
    onClose();
    (opener?.isConnected && opener !== document.body ? opener : scrollerOf()).focus({ preventScroll: true });
  }

  function onKeyDown(event) {
    if (event.key === "Escape") close();
    else if (event.key === "Enter" && event.target.localName === "input") step(event.shiftKey ? -1 : 1);
    else return;
    event.preventDefault();
  }

  function onClick({ target }) {
    const { dataset } = target.closest("button") ?? {};
    if (dataset) dataset.step ? step(Number(dataset.step)) : close();
  }

  const onInput = ({ target }) => setPhrase(target.value.trim());
  return (
    <div {...attributes} ref={bar} onInput={onInput} onKeyDown={onKeyDown} onClick={onClick}>
      {children}
    </div>
  );
}

/** The first match that is in view or below it, else the last one above. */
function nearest(store, places) {
  const { top } = scrollerOf().getBoundingClientRect();
  const inView = [...scrollerOf().querySelectorAll("[data-key]")].find(
    (row) => row.getBoundingClientRect().bottom > top,
  );
  const onward = new Set(store.layout.keys.slice(store.layout.keys.indexOf(inView?.dataset.key)));
  return places.find(({ row }) => onward.has(row)) ?? places.at(-1) ?? null;
}

/** On the command "land", waits for that thread to be shown, then scrolls to the message and marks its words. */
export function Landing({ list, source, onReveal }) {
  const store = storeOf(list);
  const trip = useRef(null);
  useCommand("find", "", () => trip.current?.ended.abort());
  useCommand("land", "", ({ thread, message, words }) => {
    trip.current?.ended.abort();
    const ended = new AbortController();
    let asked = false;
    const follow = () => {
      const isThere = store.layout.scope === thread;
      if (asked && !isThere) ended.abort();
      if (!asked && isThere) onReveal(trip.current.number, message, words);
      asked ||= isThere;
    };
    trip.current = { number: nextNumber(), pattern: patternOf(words), ended };
    ended.signal.addEventListener("abort", store.subscribe(null, follow));
    follow();
  });
  useEveryValue(source, ({ number, row }) => {
    if (!row || number !== trip.current?.number || trip.current.ended.signal.aborted) return;
    const { pattern, ended } = trip.current;
    scrollerOf().addEventListener("click", () => ended.abort(), ended);
    highlight(pattern, { row, nth: 0 }, false, ended.signal);
    scrollToMatch(store, pattern, { row, nth: 0 }, ended.signal);
  });
  return null;
}
