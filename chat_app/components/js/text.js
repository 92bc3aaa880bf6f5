// The server puts a catalogue in every page that is not English. See web/language.py.
const { catalogue } = globalThis;
const tag = catalogue?.tag ?? "en";
const phrases = new Map(catalogue?.phrases);
const patterns = catalogue?.patterns.map(([regex, ...rest]) => [new RegExp(`^${regex}$`, "s"), ...rest]);
const UNITS = { ms: "millisecond", s: "second", m: "minute", h: "hour" };
const SCALES = { K: 1e3, M: 1e6 };
const formats = new Map();

/** The page's language in the reader's own variety of it (en-GB). A reader of a language that we lack keeps their own formats. */
const preferred = globalThis.navigator?.languages ?? [];
export const locale =
  preferred.find((each) => each.startsWith(tag)) ?? (catalogue || preferred[0]?.startsWith("zh") ? tag : undefined);

export const fill = (sentence, values) => sentence.replace(/\{(\w+)\}/g, (_, name) => values[name]);

/** English `text` in the page's language. Text that the catalogue does not know comes back unchanged. */
export function t(text, values) {
  if (values) return fill(phrases.get(text) ?? text, values);
  return catalogue && text ? (phrases.get(text) ?? recognized(text)) : text;
}

function recognized(message) {
  for (const [regex, names, translation] of patterns) {
    const match = regex.exec(message);
    if (!match) continue;
    const values = Object.fromEntries(names.map((name, index) => [name, match[index + 1]]));
    return fill(translation, { ...values, cause: t(values.cause) });
  }
  return message;
}

/** A duration or a count as render/units.py writes it ("3m 5s", "12.3K"), in the page's language. */
export function quantity(text) {
  if (!catalogue || !text) return text;
  return text.replace(/([\d.]+)(ms|[smhKM])/g, (_, number, unit) =>
    formatOf(unit).format(number * (SCALES[unit] ?? 1)),
  );
}

function formatOf(unit) {
  if (!formats.has(unit)) {
    const style = unit in UNITS ? { style: "unit", unit: UNITS[unit] } : { notation: "compact" };
    formats.set(unit, new Intl.NumberFormat(locale, { ...style, maximumFractionDigits: 1 }));
  }
  return formats.get(unit);
}
