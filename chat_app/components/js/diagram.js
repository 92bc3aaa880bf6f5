// Mermaid diagrams, shown through <img>, where an SVG can neither load anything nor style the page.

const MOST_KEPT = 100;
// Mermaid measures a diagram inside the page first, so whatever could load something then is refused:
// CSS functions and imports, picture shapes and icons, and the escapes that could spell any of them.
const LOADS = /(?:url|src|image|image-set)\(|@import|\bimg\b["']?\s*[:\n]|\$sprite|\bproperties\s.*\{|\\(?![n"\s])|\\\n/i;
const PALETTE = {
  background: "--surface",
  primaryColor: "--surface-2",
  secondaryColor: "--surface-2",
  tertiaryColor: "--bg",
  primaryBorderColor: "--text-3",
  primaryTextColor: "--text",
  textColor: "--text",
  lineColor: "--text-2",
  edgeLabelBackground: "--surface",
};

const drawn = new Map(); // Theme and source -> a picture, or null if it is invalid.
const waiting = new Set();
let queue = Promise.resolve();
let count = 0;
let dark;
let watching = false;

const isDark = () => {
  const scheme = getComputedStyle(document.documentElement).colorScheme;
  const either = scheme.includes("dark") && scheme.includes("light");
  return either ? matchMedia("(prefers-color-scheme: dark)").matches : scheme.includes("dark");
};

/** Shows a known diagram at once, so that a remount does not jump. Any other is drawn and shown when ready. */
export function showDiagram(element, words) {
  dark ??= isDark();
  const source = element.querySelector("code").textContent;
  const key = `${dark} ${source}`;
  if (drawn.has(key)) return present(element, drawn.get(key), source, words);
  if (waiting.has(key)) return;
  waiting.add(key);
  const forDark = dark;
  queue = queue.then(async () => {
    const picture = forDark === dark ? await draw(source).catch(() => null) : undefined;
    waiting.delete(key);
    if (picture === undefined) return;
    drawn.set(key, picture);
    if (drawn.size > MOST_KEPT) drawn.delete(drawn.keys().next().value);
    for (const diagram of mounted()) {
      if (diagram.querySelector("code").textContent === source) present(diagram, picture, source, words);
    }
  });
}

/** Draws the diagrams again when the page changes between light and dark. */
export function watchDiagrams(words) {
  if (watching) return;
  watching = true;
  const follow = () => {
    if (dark === isDark()) return;
    dark = !dark;
    for (const diagram of mounted()) showDiagram(diagram, words);
  };
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", follow);
  new MutationObserver(follow).observe(document.documentElement, { attributes: true });
}

const mounted = () => document.querySelectorAll(".md .diagram");

function present(element, picture, source, words) {
  const figure = document.createElement(picture ? "figure" : "p");
  if (picture) {
    figure.tabIndex = 0;
    const image = Object.assign(new Image(), picture, { alt: `${words.diagram}: ${source}` });
    image.style.minWidth = `${Math.round(picture.width * 0.6)}px`;
    figure.append(image);
  } else {
    figure.textContent = words.diagramFailed;
  }
  element.querySelector("figure, p")?.remove();
  element.append(figure);
  element.classList.toggle("drawn", Boolean(picture));
}

async function draw(source) {
  if (LOADS.test(source)) return null;
  const { default: mermaid } = await import("mermaid");
  const stage = document.body.appendChild(document.createElement("div"));
  stage.style.cssText = "position:fixed;top:0;width:900px;height:0;visibility:hidden;contain:strict";
  try {
    mermaid.initialize(settings(stage, Object.keys(mermaid.mermaidAPI.defaultConfig)));
    const { svg } = await mermaid.render(`diagram-${count++}`, source, stage);
    // Mermaid returns HTML, and an image must be well-formed XML.
    const root = new DOMParser().parseFromString(svg, "text/html").querySelector("svg");
    const { width, height } = root.viewBox.baseVal;
    const src = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(root))}`;
    return { src, width: Math.ceil(width) || 600, height: Math.ceil(height) || 400 };
  } finally {
    stage.remove();
  }
}

function settings(stage, everySetting) {
  const colour = (token) => {
    stage.style.color = `var(${token})`;
    return getComputedStyle(stage).color;
  };
  const colours = Object.fromEntries(Object.entries(PALETTE).map(([name, token]) => [name, colour(token)]));
  const { fontFamily } = getComputedStyle(stage);
  return {
    startOnLoad: false,
    securityLevel: "strict",
    suppressErrorRendering: true,
    secure: [...everySetting, "themeCSS", "altFontFamily", "htmlLabels", "dompurifyConfig"],
    htmlLabels: false,
    dompurifyConfig: { ALLOWED_TAGS: ["br", "b", "i", "em", "strong", "sub", "sup"], ALLOWED_ATTR: [] },
    theme: dark ? "dark" : "default",
    look: "classic",
    fontFamily,
    themeVariables: { ...colours, mainBkg: colours.primaryColor, nodeBorder: colours.primaryBorderColor, fontFamily },
  };
}
