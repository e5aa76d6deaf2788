// The one tooltip of a page. It always describes what is under the pointer now.

import { fill, make } from "common/dom.js";

const tooltip = document.getElementById("tooltip");

export const hideTooltip = () => tooltip.hidden = true;

/** Updates it for the element that the pointer last moved over. */
let refresh = () => {};

// Any of these may move or replace what it describes, with no event on that element.
for (const type of ["keydown", "click", "scroll", "resize"]) {
  addEventListener(type, () => requestAnimationFrame(() => refresh()), { capture: true });
}

function show(lines, { clientX, clientY }) {
  tooltip.hidden = !lines;
  if (!lines) return;
  fill(tooltip, lines.filter(Boolean).map((line) => make("div", {}, line)));
  const place = (at, size, room) =>
    `${Math.max(at + size + 28 > room ? at - size - 14 : at + 14, 0)}px`;
  tooltip.style.left = place(clientX, tooltip.offsetWidth, innerWidth);
  tooltip.style.top = place(clientY, tooltip.offsetHeight, innerHeight);
}

/**
 * Shows by the pointer the lines, if any, that `describe(x, y)` gives for a point of `element`.
 * A Surface's canvas is described only as it has been painted.
 */
export function explainOnHover(element, describe) {
  let pointer = null, isStale = false;
  const update = () => {
    if (!pointer || isStale) return;
    const { left, top } = element.getBoundingClientRect(), { clientX, clientY, buttons } = pointer;
    const isOver = !buttons && document.elementFromPoint(clientX, clientY) === element;
    show(isOver && describe(clientX - left, clientY - top), pointer);
  };
  element.addEventListener("pointermove", (event) => {
    pointer = event;
    refresh = update;
    update();
  });
  element.addEventListener("pointerleave", () => {
    pointer = null;
    hideTooltip();
  });
  element.addEventListener("stale", () => isStale = true);
  element.addEventListener("painted", () => {
    isStale = false;
    update();
  });
}
