import { useEffect, useId, useRef, useState } from "react";
import { setText, useThread } from "./composer.jsx";
import { isPlainEnter } from "./keys.js";

/** A list that is steered from a text field: the list itself, the field's key handler and its ARIA attributes. */
function useListbox(options, label, describe, onPick) {
  const id = useId();
  const [wanted, setWanted] = useState("");
  const active = Math.max(
    0,
    options.findIndex(({ name }) => name === wanted),
  );
  const activeId = options.length ? `${id}-${active}` : undefined;
  useEffect(() => void document.getElementById(activeId)?.scrollIntoView({ block: "nearest" }), [activeId]);

  function onKeyDown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!options.length || !(step || isPlainEnter(event))) return;
    event.preventDefault();
    if (step) setWanted(options.at((active + step) % options.length).name);
    else onPick(options[active]);
  }

  const list = activeId && (
    <ul id={id} role="listbox" aria-label={label} tabIndex={0} onMouseDown={(event) => event.preventDefault()}>
      {options.map((option, index) => (
        <li
          key={option.name}
          id={`${id}-${index}`}
          role="option"
          aria-selected={index === active}
          onClick={() => onPick(option)}
        >
          {describe(option)}
        </li>
      ))}
    </ul>
  );
  const aria = { "aria-autocomplete": "list", "aria-controls": activeId && id, "aria-activedescendant": activeId };
  return { list, onKeyDown, aria, current: options[active], reset: () => setWanted("") };
}

/** Completes a `/name` that is all that the composer holds, and then says which skill the message will use. */
export function Completion({ commands, skills, label, onOpen }) {
  const [typed, setTyped] = useState(null);
  const [named, setNamed] = useState();
  const readName = () => setNamed(document.querySelector("#composer").value.match(/^\/([\w-]+)\s/)?.[1]);
  const skill = skills.find(({ name }) => name === named);
  const matches = typed === null ? [] : [...commands, ...skills].filter(({ name }) => name.includes(typed));
  matches.sort((a, b) => a.name.indexOf(typed) - b.name.indexOf(typed));
  const pick = ({ name }) => setText(`/${name} `);
  const describe = ({ name, description }) => (
    <>
      <strong>/{name}</strong> <span>{description}</span>
    </>
  );
  const box = useListbox(matches, label, describe, pick);
  const isOpen = typed !== null || Boolean(named);
  useEffect(() => void (isOpen && onOpen()), [isOpen]);
  useEffect(() => {
    setTyped(null);
    readName();
  }, [useThread()]);

  useEffect(() => {
    const field = document.querySelector("#composer");
    for (const [name, value] of Object.entries(box.aria)) {
      if (value) field.setAttribute(name, value);
      else field.removeAttribute(name);
    }
    const listening = new AbortController();
    const on = (type, listener) => field.addEventListener(type, listener, listening);
    on("blur", () => setTyped(null));
    on("input", () => {
      setTyped(field.value.match(/^\/([\w-]*)$/)?.[1].toLowerCase() ?? null);
      readName();
      box.reset();
    });
    on("keydown", (event) => {
      if (!box.current) return;
      if (event.key === "Escape") setTyped(null);
      else if (event.key === "Tab" && event.shiftKey) return setTyped(null);
      else if (event.key === "Tab") pick(box.current);
      // A command that is typed in full needs no completing.
      else if (event.key === "Enter" && typed === box.current.name && commands.includes(box.current)) return;
      else return box.onKeyDown(event);
      event.preventDefault();
    });
    return () => listening.abort();
  });

  if (skill)
    return (
      <p className="composer-note skill-note">
        <span className="skill">/{skill.name}</span> {skill.description}
      </p>
    );
  return box.list ? <div className="listbox">{box.list}</div> : null;
}

/** In place of a `select` that has too many options to scan. */
export function SearchSelect({ options, value, words, onPick }) {
  const [query, setQuery] = useState(null);
  const button = useRef(null);
  const terms = query?.toLowerCase().split(/\s+/);
  const matches = options.filter(({ name, label }) =>
    terms?.every((term) => `${name} ${label}`.toLowerCase().includes(term)),
  );
  const box = useListbox(
    matches,
    words.label,
    ({ label }) => label,
    ({ name }) => {
      onPick(name);
      close();
    },
  );
  const picked = options.find(({ name }) => name === value)?.label;

  function close() {
    setQuery(null);
    button.current.focus();
  }

  function onKeyDown(event) {
    box.onKeyDown(event);
    const leaves = event.key === "Escape" || event.key === "Tab";
    if (leaves) close();
    if (leaves || isPlainEnter(event)) event.preventDefault();
  }

  return (
    <>
      <button
        ref={button}
        type="button"
        aria-label={`${words.label}: ${picked}`}
        aria-expanded={query !== null}
        onMouseDown={(event) => event.preventDefault()}
        onClick={() => (query === null ? setQuery("") : close())}
      >
        <span>{picked}</span>
        <span className="icon i-chevron" />
      </button>
      {query !== null && (
        <div className="listbox">
          {box.list ?? <p role="status">{words.none}</p>}
          <input
            autoFocus
            className="field"
            role="combobox"
            aria-expanded={matches.length > 0}
            aria-label={words.search}
            placeholder={words.search}
            {...box.aria}
            value={query}
            onChange={({ target }) => {
              setQuery(target.value);
              box.reset();
            }}
            onKeyDown={onKeyDown}
            onBlur={() => setQuery(null)}
          />
        </div>
      )}
    </>
  );
}
