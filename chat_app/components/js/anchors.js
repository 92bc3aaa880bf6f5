// Follows a link within one text (see render/markdown/anchors.py). Its target may be in a row that is not mounted.

import { scrollToRow } from "./scrolling.js";
import { storeWithRow } from "./store.js";

const MARGIN_PX = 16;
let following;

/** The rows of one text have keys that differ only in a number at the end. */
const textOf = (key) => key.replace(/^(.*:)?\d+$/, "$1");

export function followLink(link) {
  const name = link.getAttribute("href").slice(1);
  const { key } = link.closest("[data-key]").dataset;
  const [store, scroller] = [storeWithRow(key), link.closest(".scroller")];
  const tag = new RegExp(`<\\w+ data-anchor="${name}"`);
  const rows = [store.byKey.get(key), ...store.rows.filter((row) => textOf(row.key) === textOf(key))];
  const holder = rows.find((row) => row.blocks?.some((html) => tag.test(html)));
  following?.abort();
  following = new AbortController();
  let focused = false;

  function adjust(row) {
    const target = row.querySelector(`[data-anchor="${name}"]`);
    if (!target) return false;
    const { scrollTop } = scroller;
    scroller.scrollTop += target.getBoundingClientRect().top - scroller.getBoundingClientRect().top - MARGIN_PX;
    if (target.localName !== "a") target.tabIndex = -1;
    if (!focused) target.focus({ preventScroll: true });
    focused ||= document.activeElement === target; // A row that is not measured yet is hidden, and takes no focus.
    return scroller.scrollTop !== scrollTop;
  }

  scrollToRow(store, scroller, holder?.key ?? key, adjust, following.signal);
}
