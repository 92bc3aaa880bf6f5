// Marks phrases in the rows of a virtual list and scrolls to them. What counts as text mirrors render/transcript/passages.py.

import { scrollToRow } from "./scrolling.js";

const TEXT = ":is([data-key^='u:'], [data-key^='t:'], [data-key^='q:']) :is(.md, .bubble)";
const NOT_TEXT = "button, math, .bar, .diagram, .oversized > p";
const LINE_START = /^(p|li|td|th|h[1-6]|pre|br)$/;
const MARGIN_PX = 64;

export const scrollerOf = () => document.querySelector("main .transcript .scroller");
const rowOf = (key) => scrollerOf().querySelector(`[data-key="${CSS.escape(key)}"]`);

export function patternOf(phrases) {
  const escaped = (phrase) =>
    phrase
      .trim()
      .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
      .replace(/\s+/g, "\\s+");
  return new RegExp(phrases.map(escaped).filter(Boolean).join("|") || "(?!)", "giu");
}

function rangesIn(scope, pattern) {
  return [...(scope?.querySelectorAll(TEXT) ?? [])].flatMap((root) => {
    const skip = (node) => (node.matches?.(NOT_TEXT) ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_ACCEPT);
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ALL, skip);
    const nodes = [];
    let text = "";
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
      if (node.nodeType === Node.TEXT_NODE) {
        nodes.push({ node, start: text.length, end: text.length + node.data.length });
        text += node.data;
      } else if (LINE_START.test(node.localName)) text += "\n";
    }
    let at = 0;
    const point = (offset, least) => {
      while (nodes[at].end < least) at++;
      return [nodes[at].node, offset - nodes[at].start];
    };
    return [...text.matchAll(pattern)].map(({ index, 0: { length } }) => {
      const range = new Range();
      range.setStart(...point(index, index + 1));
      range.setEnd(...point(index + length, index + length));
      return range;
    });
  });
}

function rangeAt({ row, nth }, pattern) {
  const ranges = rangesIn(rowOf(row), pattern);
  return ranges[nth] ?? ranges.at(-1);
}

/** Until `signal` aborts, marks `pattern` in `place`'s row, or everywhere, and its `nth` match there most strongly. */
export function highlight(pattern, place, everywhere, signal) {
  if (!CSS.highlights) return;
  const [all, current] = ["found", "found-now"].map((name) => {
    if (!CSS.highlights.has(name)) CSS.highlights.set(name, new Highlight());
    return CSS.highlights.get(name);
  });
  current.priority = 1;
  let frame = 0;
  const paint = () => {
    frame = 0;
    all.clear();
    current.clear();
    if (signal.aborted) return;
    for (const range of rangesIn(everywhere ? scrollerOf() : rowOf(place.row), pattern)) all.add(range);
    const range = place && rangeAt(place, pattern);
    if (range) current.add(range);
  };
  const changes = new MutationObserver(() => (frame ||= requestAnimationFrame(paint)));
  changes.observe(scrollerOf(), { subtree: true, childList: true, characterData: true });
  signal.addEventListener("abort", () => {
    changes.disconnect();
    cancelAnimationFrame(frame);
    paint();
  });
  paint();
}

export function scrollToMatch(store, pattern, place, signal) {
  scrollToRow(store, scrollerOf(), place.row, (row) => bringIntoView(rangeAt(place, pattern) ?? row, row), signal);
}

/** Code and tables scroll sideways within the list. Returns whether anything had to move. */
function bringIntoView(target, row) {
  const scroller = scrollerOf();
  let moved = false;
  for (let box = target.startContainer?.parentElement ?? row; scroller.contains(box); box = box.parentElement) {
    if (!/auto|scroll/.test(getComputedStyle(box).overflow)) continue;
    const [{ top, left, right }, view] = [target.getBoundingClientRect(), box.getBoundingClientRect()];
    const { scrollTop, scrollLeft } = box;
    if (top < view.top + MARGIN_PX || top > view.bottom - MARGIN_PX) box.scrollTop += top - view.top - view.height / 3;
    if (left < view.left || right > view.right) box.scrollLeft += left - view.left - view.width / 4;
    moved ||= box.scrollTop !== scrollTop || box.scrollLeft !== scrollLeft;
  }
  return moved;
}
