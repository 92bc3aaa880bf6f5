// Runs before a generated page's own scripts, inside its sandbox. components/js/page.jsx is the other end.
(() => {
  const MAX_CHARS = 250_000;
  const tell = (news) => parent.postMessage(news, "*");
  const define = (target, name, descriptor) =>
    Object.defineProperty(target, name, { configurable: true, ...descriptor });

  // A page with no origin has no storage, so it gets a stand-in. The frame's name holds that from one page to the next.
  const frameName = Object.getOwnPropertyDescriptor(window, "name");
  const stores = { local: new Map(), session: new Map(), cookies: new Map() };
  try {
    for (const [kind, entries] of Object.entries(JSON.parse(window.name))) stores[kind] = new Map(entries);
  } catch {}
  define(window, "name", { value: "", writable: true });

  let isSaving = false;
  function save() {
    if (isSaving) return;
    isSaving = true;
    queueMicrotask(() => {
      isSaving = false;
      const stored = JSON.stringify(stores, (_, value) => (value instanceof Map ? [...value] : value));
      frameName.set.call(window, stored);
      tell({ stored });
    });
  }

  const sizeOf = (key, value) => (value === undefined ? 0 : key.length + value.length);
  let used = Object.values(stores).reduce(
    (sum, store) => [...store].reduce((more, entry) => more + sizeOf(...entry), sum),
    0,
  );

  /** With no value, it removes the key. */
  function put(store, key, value) {
    const wanted = used - sizeOf(key, store.get(key)) + sizeOf(key, value);
    if (wanted > MAX_CHARS)
      throw new DOMException(`A preview can store ${MAX_CHARS} characters.`, "QuotaExceededError");
    used = wanted;
    if (value === undefined) store.delete(key);
    else store.set(key, value);
    save();
  }

  function storage(store) {
    const methods = {
      getItem: (key) => store.get(String(key)) ?? null,
      setItem: (key, value) => put(store, String(key), String(value)),
      removeItem: (key) => put(store, String(key)),
      clear: () => {
        for (const key of [...store.keys()]) put(store, key);
      },
      key: (index) => [...store.keys()][index] ?? null,
    };
    return new Proxy(Object.create(Storage.prototype), {
      get: (target, key) =>
        key === "length" ? store.size : Object.hasOwn(methods, key) ? methods[key] : (store.get(key) ?? target[key]),
      set: (_, key, value) => {
        methods.setItem(key, value);
        return true;
      },
      deleteProperty: (_, key) => {
        methods.removeItem(key);
        return true;
      },
      has: (target, key) => store.has(key) || key in target,
      ownKeys: () => [...store.keys()],
      getOwnPropertyDescriptor: (_, key) =>
        store.has(key) ? { value: store.get(key), writable: true, enumerable: true, configurable: true } : undefined,
    });
  }
  define(window, "localStorage", { value: storage(stores.local) });
  define(window, "sessionStorage", { value: storage(stores.session) });
  define(document, "cookie", {
    get: () => [...stores.cookies].map((pair) => pair.join("=")).join("; "),
    set(cookie) {
      const [, name, value, options] = /^\s*([^=;]*?)\s*(?:=([^;]*))?(;.*|)$/s.exec(cookie);
      const [age, date] = ["max-age", "expires"].map(
        (each) => new RegExp(`;\\s*${each}=([^;]*)`, "i").exec(options)?.[1],
      );
      const hasExpired = age ? Number(age) <= 0 : Date.parse(date) < Date.now();
      put(stores.cookies, name, hasExpired ? undefined : (value ?? "").trim());
    },
  });

  addEventListener(
    "error",
    ({ message, target }) =>
      tell(message ? { error: message } : { missing: target.localName === "script" && target.getAttribute("src") }),
    true,
  );
  addEventListener("unhandledrejection", ({ reason }) => tell({ error: String(reason) }));

  // A draft is loaded again as it grows. It reports where it is scrolled to, and the panel tells the next one.
  addEventListener("scroll", () => tell({ scrolledTo: scrollY }));
  addEventListener("message", ({ data }) => data?.scrollTo && scrollTo({ top: data.scrollTo, behavior: "instant" }));
  document.currentScript.remove();
})();
