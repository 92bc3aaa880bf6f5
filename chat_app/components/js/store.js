// Named lists of keyed rows, changed by the server's patches (see render/patches.py). They know no kind of row.

/** Subscribe to this to hear of each patch that only changes rows in place. */
export const EDITS = Symbol();
const LOST = -1;
const stores = new Map();

export function storeOf(name) {
  if (!stores.has(name)) stores.set(name, new Store());
  return stores.get(name);
}

export const storeWithRow = (key) => [...stores.values()].find((store) => store.byKey.has(key));

class Store {
  rows = [];
  seq = null;
  // Rows that the browser shows after the server's, until the server sends one with the same key.
  pending = [];
  byKey = new Map();
  // What the list needs to draw itself. A new object whenever the keys change.
  layout = { keys: [], scope: null, resets: 0 };
  listeners = new Map();

  subscribe(key, listener) {
    if (!this.listeners.has(key)) this.listeners.set(key, new Set());
    this.listeners.get(key).add(listener);
    return () => {
      this.listeners.get(key).delete(listener);
      if (!this.listeners.get(key).size) this.listeners.delete(key);
    };
  }

  /** Returns false, once, if an earlier patch was missed. Only a reset is applied after that. */
  apply([seq, ...ops]) {
    if (ops[0][0] !== "r") {
      if (this.seq === LOST) return true;
      if (seq !== this.seq + 1 || this.seq === null) {
        this.seq = LOST;
        return false;
      }
    }
    this.seq = seq;
    let layout;
    for (const [name, index, ...rest] of ops) {
      if (name === "r") {
        this.rows = rest[0];
        layout = { scope: index, resets: this.layout.resets + 1 };
      } else if (name === "i") {
        layout = { ...layout };
        this.rows = this.rows.toSpliced(index, 0, ...rest[0]);
      } else if (name === "d") {
        layout = { ...layout };
        this.rows = this.rows.toSpliced(index, rest[0]);
      } else {
        const [path, ...how] = rest;
        const row = edited(this.rows[index], path, name === "s" ? () => how[0] : (old) => spliced(old, ...how));
        this.rows[index] = row;
        this.put(row);
      }
    }
    if (layout) this.arrange(layout);
    else this.notify(EDITS);
    return true;
  }

  setPending(pending) {
    this.pending = pending;
    this.arrange({});
  }

  put(row) {
    if (this.byKey.get(row.key) === row) return;
    this.byKey.set(row.key, row);
    this.notify(row.key);
  }

  arrange(changes) {
    const layout = { ...this.layout, ...changes };
    const keys = new Set(this.rows.map((row) => row.key));
    this.pending = this.pending.filter(({ row }) => !keys.has(row.key));
    const waiting = this.pending.filter(({ scopes }) => scopes.includes(layout.scope)).map(({ row }) => row);
    for (const row of waiting) keys.add(row.key);
    for (const key of this.byKey.keys()) if (!keys.has(key)) this.byKey.delete(key);
    for (const row of [...this.rows, ...waiting]) this.put(row);
    this.layout = { ...layout, keys: [...keys] };
    this.notify(null);
  }

  notify(key) {
    for (const listener of this.listeners.get(key) ?? []) listener();
  }
}

function edited(value, [step, ...path], change) {
  if (step === undefined) return change(value);
  const copy = Array.isArray(value) ? [...value] : { ...value };
  copy[step] = edited(value[step], path, change);
  return copy;
}

function spliced(text, head, tail, between) {
  return text.slice(0, head) + between + text.slice(text.length - tail);
}
