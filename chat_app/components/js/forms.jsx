import { useLayoutEffect, useRef } from "react";
import { isPlainEnter, useThread } from "./composer.jsx";
import { keep, recall } from "./drafts.js";

function entriesOf(form) {
  const data = new FormData(form);
  return Object.fromEntries([...data.keys()].map((name) => [name, data.getAll(name)]));
}

/** HTML cannot say "at least one of these", so the boxes of such a group are required until one is ticked. */
function requireGroups(form) {
  for (const group of form.querySelectorAll("[data-required=true]")) {
    for (const box of group.elements) box.required = !group.querySelector(":checked");
  }
}

/** A form of uncontrolled fields, whose entries outlast its unmounting and a reload. Esc presses its reset button. */
export function KeptForm({ name, onSend, children }) {
  const form = useRef(null);
  const key = `threadfold:form:${useThread()}:${name}`;
  const sent = useRef(false);

  useLayoutEffect(() => {
    const element = form.current;
    const entries = recall(key, {});
    for (const field of element.querySelectorAll("[name]")) {
      const values = entries[field.name];
      if (!Array.isArray(values)) continue;
      if (field.type === "checkbox") field.checked = values.includes(field.value);
      else field.value = values[0];
    }
    requireGroups(element);
    return () => {
      // The focus would be lost with the form.
      const focus = document.activeElement;
      if (sent.current && (focus === document.body || element.contains(focus)) && matchMedia("(pointer: fine)").matches) {
        document.querySelector("#composer")?.focus();
      }
    };
  }, [key]);

  function onInput() {
    requireGroups(form.current);
    keep(key, entriesOf(form.current));
  }

  function onSubmit(event) {
    event.preventDefault();
    sent.current = true;
    onSend(entriesOf(form.current));
  }

  function onKeyDown(event) {
    if (event.key === "Escape" && !event.nativeEvent.isComposing) form.current.querySelector("[type=reset]")?.click();
    if (!event.target.matches("[data-enter-sends]") || !isPlainEnter(event)) return;
    event.preventDefault();
    form.current.requestSubmit();
  }

  const onClick = ({ target }) => void (sent.current ||= target.matches("button"));
  const onReset = () => keep(key, null);
  return <form ref={form} {...{ onInput, onSubmit, onKeyDown, onClick, onReset }}>{children}</form>;
}
