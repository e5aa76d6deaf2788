// How each class of defect looks. Shapes repeat what colours say, and classes that add up to 0
// modulo 6, which are born and annihilate together, have the same shape turned.

import { make } from "common/dom.js";
import { range } from "common/numbers.js";

const polygon = (corners, turn, radius) =>
  range(corners).map((index) => {
    const angle = 2 * Math.PI * (index + turn) / corners;
    return [radius * Math.sin(angle), -radius * Math.cos(angle)];
  });

/** By class. Only a charge of ±6 has class 0. */
export const LOOKS = [
  { colour: "plain", outline: polygon(5, 0, 1.1) },
  { colour: "orange", outline: polygon(3, 0, 1.35) },
  { colour: "green", outline: polygon(4, 0.5, 1.2) },
  { colour: "red", outline: polygon(12, 0, 1) },
  { colour: "plum", outline: polygon(4, 0, 1.2) },
  { colour: "blue", outline: polygon(3, 0.5, 1.35) },
];

export const CLASSES = [1, 2, 3, 4, 5];

/** A class's marker, to stand in text. */
export function marker(cls) {
  const { colour, outline } = LOOKS[cls];
  const corners = outline.map((point) => point.map((value) => `${50 + 37 * value}%`).join(" "));
  return make("span.marker", {
    style: `background: var(--${colour}); clip-path: polygon(${corners})`,
  });
}

/** Adds a class's marker to a canvas's path. */
export function traceMarker(context, cls, x, y, radius) {
  const { outline } = LOOKS[cls], [lastX, lastY] = outline.at(-1);
  context.moveTo(x + radius * lastX, y + radius * lastY);
  for (const [dx, dy] of outline) context.lineTo(x + radius * dx, y + radius * dy);
}
