// A key that works an input method is not for us, so no handler on the page hears of it.
// Safari sends the Enter or Escape that ends a composition after `compositionend`, marked only by its keyCode.
globalThis.addEventListener?.(
  "keydown",
  (event) => {
    if (!event.isComposing && event.keyCode !== 229) return;
    event.stopImmediatePropagation();
    if (!event.isComposing && event.key === "Escape") event.preventDefault(); // or the browser would close a dialog
  },
  { capture: true },
);

export const isPlainEnter = (event) => event.key === "Enter" && !event.shiftKey;
