import { lazy, Suspense, useLayoutEffect, useRef, useState } from "react";
import { showDiagram } from "./diagram.js";
import { useEveryValue } from "./vars.js";

const NOTICE_MS = 1500;

/** Resolves to whether the text was copied. Pages on plain HTTP have no `navigator.clipboard`. */
export async function copyText(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    let written = false;
    const write = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
      written = true;
    };
    document.addEventListener("copy", write);
    document.execCommand("copy");
    document.removeEventListener("copy", write);
    return written;
  }
}

/**
 * Server-rendered blocks, each one element. An update touches only the nodes that differ.
 * Without `onUseBlock` it must hold a whole text, whose tables and fences can then only be copied.
 */
export function Markup({ blocks, className, labels: words, onUseBlock }) {
  const root = useRef(null);
  const shown = useRef([]);

  useLayoutEffect(() => {
    const parent = root.current;
    const before = shown.current;
    blocks.forEach((html, index) => {
      if (html === before[index]) return;
      const element = parent.children[index];
      if (!element) parent.append(build(html, words, onUseBlock));
      else if (!appendText(element, before[index], html)) morph(element, build(html, words, onUseBlock));
    });
    while (parent.children.length > blocks.length) parent.lastChild.remove();
    shown.current = [...blocks];
  }, [blocks]);

  async function onClick(event) {
    const { target } = event;
    const link = target.closest("a[href^='#']");
    if (link) {
      event.preventDefault();
      return (await import("./anchors.js")).followLink(link);
    }
    const button = target.closest("button");
    if (!button) return;
    const bar = button.parentElement;
    const use = (action) =>
      onUseBlock(Number(bar.lastChild.dataset.block), action, bar.firstChild.data?.split(" ")[0] ?? "");
    if (button.dataset.action) return use(button.dataset.action);
    const needsSource = goesOn(bar.parentElement) || bar.parentElement.querySelector("math");
    const copied = await (onUseBlock && needsSource ? use("copy") : copyText(textToCopy(bar.parentElement)));
    button.textContent = copied === false ? words.copyFailed : words.copied;
    setTimeout(() => (button.textContent = words.copy), NOTICE_MS);
  }

  return (
    <div ref={root} className={className ? `md ${className}` : "md"} onClick={onClick} onScrollCapture={scrollAsOne} />
  );
}

const TableDialog = lazy(() => import("./table.jsx"));

/** Opens each table that the server sends to `source`. */
export function EnlargedTable({ source, words }) {
  const [table, setTable] = useState(null);
  useEveryValue(source, (sent) => sent && setTable(sent));
  return (
    table && (
      <Suspense>
        <TableDialog {...table} words={words} onClose={() => setTable(null)} />
      </Suspense>
    )
  );
}

function build(html, words, hasActions) {
  const template = document.createElement("template");
  template.innerHTML = html;
  for (const element of template.content.querySelectorAll("button, input, .diagram, .oversized")) {
    if (element.localName === "button") {
      const isTable = element.closest(".table");
      Object.assign(element, {
        type: "button",
        textContent: words.copy,
        ariaLabel: isTable ? words.copyTable : words.copyCode,
      });
      for (const action of hasActions ? (isTable ? ["enlarge", "csv", "markdown"] : ["code"]) : []) {
        const button = Object.assign(document.createElement("button"), {
          type: "button",
          title: words[action],
          ariaLabel: words[action],
        });
        button.dataset.action = action;
        element.before(button);
      }
    } else if (element.localName === "input") {
      element.ariaLabel = element.checked ? words.done : words.notDone;
    } else if (element.matches(".oversized")) {
      element.firstChild.after(Object.assign(document.createElement("p"), { textContent: words.diagramTooLarge }));
    } else {
      showDiagram(element, words);
    }
  }
  return template.content.firstChild;
}

/** The commonest update, plain characters added to the last text, needs no parsing. */
function appendText(element, before, after) {
  let end = before.length;
  let closingTags = 0;
  while (before[end - 1] === ">") {
    end = before.lastIndexOf("<", end - 1);
    if (before[end + 1] !== "/") return false;
    closingTags++;
  }
  const added = after.slice(end, after.length - (before.length - end));
  if (/[<&\r]/.test(added) || after !== before.slice(0, end) + added + before.slice(end)) return false;
  let node = element;
  while (closingTags--) node = node?.lastChild;
  if (node?.nodeType !== Node.TEXT_NODE) return false;
  node.appendData(added);
  return true;
}

function morph(node, wanted) {
  if (node.nodeName !== wanted.nodeName) return node.replaceWith(wanted);
  if (node.nodeType === Node.TEXT_NODE) return morphText(node, wanted.data);
  // A button stays only if it is the same one, and then whole, since it may be saying "Copied".
  if (node.localName === "button") return node.cloneNode().isEqualNode(wanted.cloneNode()) || node.replaceWith(wanted);
  for (const name of node.getAttributeNames()) if (!wanted.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of wanted.attributes)
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  const children = [...node.childNodes];
  const wantedChildren = [...wanted.childNodes];
  wantedChildren.forEach((child, index) => {
    if (!children[index]) node.append(child);
    else if (!children[index].isEqualNode(child)) morph(children[index], child);
  });
  for (const child of children.slice(wantedChildren.length)) child.remove();
}

/** Replacing the whole text would drop a selection inside it. */
function morphText(node, text) {
  const { data } = node;
  let same = text.startsWith(data) ? data.length : 0;
  while (same < data.length && data[same] === text[same]) same++;
  node.replaceData(same, data.length - same, text.slice(same));
}

const goesOn = (part) => part.lastChild.localName === "wbr";

function textToCopy(first) {
  const all = [...first.closest(".md").querySelectorAll(".code, .table")];
  const following = all.slice(all.indexOf(first));
  const parts = following.slice(0, following.findIndex((part) => !goesOn(part)) + 1);
  if (first.matches(".code"))
    return parts
      .map((part) => part.querySelector("code").textContent)
      .join("")
      .replace(/\n$/, "");
  // biome-ignore lint/performance/useDomNodeTextContent: a cell's line breaks are only in its rendered text
  const cellText = (cell) => cell.innerText.replaceAll("|", "\\|").replaceAll("\n", "<br>");
  const [head, ...body] = parts
    .flatMap((part) => [...part.querySelector("table").rows])
    .map((row) => [...row.cells].map(cellText));
  return [head, head.map(() => "---"), ...body].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

/** Each part of a long table has a scroller of its own. */
function scrollAsOne({ target }) {
  if (!target.dataset.table) return;
  for (const part of document.querySelectorAll(`[data-table="${target.dataset.table}"]`)) {
    if (part.scrollLeft !== target.scrollLeft) part.scrollLeft = target.scrollLeft;
  }
}
