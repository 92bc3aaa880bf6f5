import { useLayoutEffect, useRef } from "react";
import { createPortal } from "react-dom";
import { Markup } from "./markup.jsx";

/** A table over the whole window. */
export default function TableDialog({ html, cut, words, onClose }) {
  const dialog = useRef(null);
  useLayoutEffect(() => {
    dialog.current.showModal();
    dialog.current.lastChild.focus();
  }, []);
  // Outside the chat, which is inert behind the file drawer.
  return createPortal(
    <dialog ref={dialog} className="enlarged" aria-label={words.title} onClose={onClose}>
      <header>
        <h2>{words.title}</h2>
        {cut && <p>{words.cut}</p>}
        <button
          type="button"
          className="icon-button"
          aria-label={words.close}
          title={words.close}
          onClick={() => dialog.current.close()}
        >
          <span className="icon i-close" aria-hidden="true" />
        </button>
      </header>
      <div tabIndex={0}>
        <Markup blocks={[html]} />
      </div>
    </dialog>,
    document.body,
  );
}
