// A generated page in its sandbox. web/page_prelude.js runs inside it, and nothing that it says is trusted.

import { useEffect, useRef, useState } from "react";
import { keep, recall } from "./drafts.js";
import { fill } from "./text.js";

// What the latest pages have stored, by folder. The limits leave room for drafts, which share the tab's storage.
const STORED = "threadfold:draft-pages";
const MAX_FOLDERS = 4;
const MAX_STORED_CHARS = 500_000;
const MAX_ERROR_CHARS = 300;

function store(folder, stored) {
  const others = Object.entries(recall(STORED, {})).filter(([each]) => each !== folder);
  keep(STORED, Object.fromEntries([...others, [folder, stored]].slice(-MAX_FOLDERS)));
}

/** The page's next version loads out of sight and then takes over, so that nothing flickers. */
export function PageFrame({ source, file, label, growing, words }) {
  const [loaded, setLoaded] = useState(source);
  const scrolledTo = useRef(0);
  function takeOver(frame) {
    frame.contentWindow.postMessage({ scrollTo: scrolledTo.current }, "*");
    setLoaded(source);
  }
  return [...new Set([loaded, source])].map((each) => (
    <Version
      key={each}
      source={each}
      folder={file.slice(0, file.lastIndexOf("/"))}
      label={label}
      words={words}
      isShown={each === loaded}
      isUnfinished={growing}
      onScroll={(top) => (scrolledTo.current = top)}
      onLoad={({ target }) => each !== loaded && takeOver(target)}
    />
  ));
}

function Version({ source, folder, label, words, isShown, isUnfinished, onScroll, onLoad }) {
  const frame = useRef(null);
  const [storedAtStart] = useState(() => recall(STORED, {})[folder]);
  const [hidesErrors] = useState(isUnfinished); // half a script is no fault of the page
  const [problem, setProblem] = useState("");
  useEffect(() => {
    // The first error is the cause of the others.
    const report = (sentence, cause) =>
      setProblem((first) => first || fill(sentence, { cause: cause.slice(0, MAX_ERROR_CHARS) }));
    function listener({ source: sender, data }) {
      if (sender !== frame.current.contentWindow) return;
      const { scrolledTo, stored, error, missing } = data ?? {};
      if (typeof scrolledTo === "number") onScroll(scrolledTo);
      if (typeof stored === "string" && stored.length <= MAX_STORED_CHARS) store(folder, stored);
      if (typeof error === "string") report(words.error, error);
      if (typeof missing === "string") report(words.missing, missing);
    }
    addEventListener("message", listener);
    return () => removeEventListener("message", listener);
  }, []);
  return (
    <>
      {isShown && !hidesErrors && problem && (
        <div className="panel-note page-problem">
          <p role="status">{problem}</p>
        </div>
      )}
      <iframe
        ref={frame}
        src={source}
        name={storedAtStart}
        title={label}
        className={isShown ? "page" : "page next"}
        sandbox="allow-scripts allow-forms allow-popups"
        onLoad={onLoad}
      />
    </>
  );
}
