// What a page keeps in its address, as in #sphere?defect=12, so that it survives a reload and the
// browser's Back button leads to it.

/** Browsers refuse more than a few changes of the address a second. */
const MILLISECONDS_BETWEEN_WRITES = 100;

class Address {
  tab = "";
  #values = new URLSearchParams();
  #listeners = [];
  #timer = 0;

  constructor() {
    this.#read();
    addEventListener("hashchange", () => {
      clearTimeout(this.#timer);
      this.#timer = 0;
      this.#read();
      for (const listener of this.#listeners) listener();
    });
  }

  #read() {
    const [tab, query] = location.hash.slice(1).split("?");
    this.tab = tab;
    this.#values = new URLSearchParams(query);
  }

  /** Calls `listener` now, and whenever the reader goes to another address. */
  follow(listener) {
    this.#listeners.push(listener);
    listener();
  }

  /** A whole number, or null. */
  get(name) {
    const text = this.#values.get(name) ?? "";
    return /^\d+$/.test(text) ? Number(text) : null;
  }

  /** Changes a value of the present address. Null takes it out. */
  set(name, value) {
    if (value === null) this.#values.delete(name);
    else this.#values.set(name, value);
    this.#timer ||= setTimeout(() => this.#write("replaceState"), MILLISECONDS_BETWEEN_WRITES);
  }

  /** Makes what `change` sets a step, which Back undoes. */
  step(change) {
    this.#write("replaceState");
    const before = this.#spell();
    change();
    this.#write(this.#spell() === before ? "replaceState" : "pushState");
  }

  #spell() {
    this.#values.sort();
    return `#${[this.tab, String(this.#values)].join("?").replace(/\?$/, "")}`;
  }

  #write(method) {
    clearTimeout(this.#timer);
    this.#timer = 0;
    history[method](null, "", this.#spell());
  }
}

export const address = new Address();
