// Mermaid diagrams. Mermaid lays one out without touching the page, and it is shown through <img>,
// where an SVG can neither load anything nor style anything outside itself.

const MOST_KEPT = 100;

const drawn = new Map(); // Theme and source -> a picture, or null if the source is invalid.
const waiting = new Set();
let dark;

/** Shows a known diagram at once, so that a remount does not jump. Any other is shown when it is ready. */
export async function showDiagram(element, words) {
  if (dark === undefined) followTheme(words);
  const source = sourceOf(element);
  const key = `${dark} ${source}`;
  if (drawn.has(key)) return present(element, drawn.get(key), words);
  if (waiting.has(key)) return;
  waiting.add(key);
  const forDark = dark;
  const mermaid = await import("mermaid").catch(() => null);
  const picture = mermaid && (await draw(mermaid.default, source, forDark).catch(() => null));
  waiting.delete(key);
  if (mermaid) drawn.set(key, picture); // A failed download is tried again.
  if (drawn.size > MOST_KEPT) drawn.delete(drawn.keys().next().value);
  if (forDark !== dark) return;
  for (const diagram of mounted()) if (sourceOf(diagram) === source) present(diagram, picture, words);
}

const mounted = () => document.querySelectorAll(".md .diagram");
const sourceOf = (element) => element.querySelector("code").textContent;

function followTheme(words) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => {
    const scheme = getComputedStyle(document.documentElement).colorScheme;
    return scheme.includes("dark") && (system.matches || !scheme.includes("light"));
  };
  const redraw = () => {
    if (dark === isDark()) return;
    dark = !dark;
    for (const diagram of mounted()) showDiagram(diagram, words);
  };
  dark = isDark();
  system.addEventListener("change", redraw);
  new MutationObserver(redraw).observe(document.documentElement, { attributes: true });
}

function present(element, picture, words) {
  const figure = document.createElement(picture ? "figure" : "p");
  if (picture) {
    const image = Object.assign(new Image(), picture, { alt: `${words.diagram}: ${sourceOf(element)}` });
    image.style.minWidth = `${Math.round(picture.width * 0.75)}px`;
    figure.tabIndex = 0;
    figure.append(image);
  } else {
    figure.textContent = words.diagramFailed;
  }
  element.querySelector("figure, p")?.remove();
  element.append(figure);
  element.classList.toggle("drawn", Boolean(picture));
}

async function draw(mermaid, source, forDark) {
  const theme = forDark ? "redux-dark-color" : "redux-color";
  // Deterministic layout measures text from built-in tables, not with the page's fonts.
  const config = { securityLevel: "strict", deterministic: true, theme };
  const { svg, width, height } = await mermaid.render("diagram", source, { config });
  return { src: `data:image/svg+xml,${encodeURIComponent(svg)}`, width: Math.ceil(width), height: Math.ceil(height) };
}
