// The pieces that pages are built from. Text only ever becomes text nodes, never markup.

/**
 * Makes an element such as "div.card.wide", and assigns `properties` to it.
 * Children are nodes, text or arrays of them; null and false are left out.
 * @returns {any}
 */
export function make(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  fill(element, children);
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(
    ...children.flat(Infinity).filter((child) => (child ?? false) !== false),
  );
}

export const hint = (...text) => make("p.muted", {}, text);
export const code = (text) => make("code", {}, text);
export const link = (text, onclick) => make("button.link", { onclick }, text);
export const labelled = (text, control) =>
  make("label", {}, make("span.muted", {}, text, " "), control);

/** A card with a title, and perhaps controls beside it. */
export function card(title, controls, ...content) {
  return make("div.card", {}, make("div.row.apart", {}, make("h2", {}, title), controls), content);
}

/** Large numbers, each given as [name, value, remark]. Entries that are false are left out. */
export function figures(...entries) {
  const show = ([name, value, remark]) =>
    make("div", {}, [
      make("dt", {}, name),
      make("dd.value", {}, value),
      remark && make("dd.muted", {}, remark),
    ]);
  return make("dl.figures", {}, entries.filter(Boolean).map(show));
}

/** A list of [name, ...value]. Entries that are false are left out. */
export function factList(...entries) {
  const show = ([name, ...value]) => [make("dt", {}, name), make("dd", {}, value)];
  return make("dl.facts", {}, entries.filter(Boolean).map(show));
}

export const swatch = (colour) => make("span.swatch", { style: `background: var(--${colour})` });

/** Explains colours, each given as {name, colour}. */
export function legend(entries) {
  const show = ({ name, colour }) => make("span", {}, swatch(colour), name);
  return make("div.row.legend", {}, entries.map(show));
}

/** Explains a scale between two colours. */
export function rampLegend(name, least, most, ends = ["low", "high"]) {
  const [low, high] = ends;
  const style = `background: linear-gradient(to right, var(--${low}), var(--${high}))`;
  const ramp = make("span.ramp", { style });
  return make(
    "div.row.legend",
    {},
    make("span.muted", {}, name),
    make("span", {}, least, ramp, most),
  );
}

/** Buttons of which one is pressed: at first, the first. */
export function choices(names, onChoose) {
  const choose = (chosen) => {
    buttons.forEach((button, index) => button.ariaPressed = String(index === chosen));
    onChoose(names[chosen]);
  };
  const buttons = names.map((name, index) =>
    make("button", { onclick: () => choose(index) }, name)
  );
  choose(0);
  return make("div.choices", { role: "group" }, buttons);
}

/** A drop-down list that reports the index of what is chosen. */
export function menu(id, names, onChoose) {
  const options = names.map((name) => make("option", {}, name));
  const select = make("select", { id, onchange: () => onChoose(select.selectedIndex) }, options);
  return select;
}

/** A box for a whole number from 0 up. It reports one when the reader has finished typing it. */
export class NumberBox {
  constructor(id, onEnter) {
    this.input = make("input", { id, type: "number", min: 0, step: 1 });
    const enter = () => {
      if (this.input.reportValidity() && this.input.value !== "") onEnter(this.input.valueAsNumber);
    };
    this.input.onchange = enter;
    // Enter is no change if the number is the same as before.
    this.input.onkeydown = ({ key }) => {
      if (key === "Enter") enter();
    };
  }

  /** `value` may be null. The box refuses what is above `most`. */
  show(value, most) {
    Object.assign(this.input, { max: most, value: value ?? "" });
  }
}

/** Tells a drag, which reports each movement, from a click, which reports its place. */
export function handlePointer(element, { onDrag, onClick }) {
  const SLACK = 4;
  let last = null, dragged = false;
  element.addEventListener("pointerdown", (event) => {
    last = event;
    dragged = false;
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (!last) return;
    const dx = event.clientX - last.clientX, dy = event.clientY - last.clientY;
    dragged ||= Math.hypot(dx, dy) > SLACK;
    if (!dragged) return;
    last = event;
    onDrag(dx, dy);
  });
  element.addEventListener("pointercancel", () => last = null);
  element.addEventListener("pointerup", (event) => {
    if (last && !dragged) onClick(event.offsetX, event.offsetY);
    last = null;
  });
}
