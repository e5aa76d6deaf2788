// The kinds of defect that the page tells apart, and how each looks. Shapes repeat what colours say.

import { make } from "common/dom.js";
import { clamp, range } from "common/numbers.js";

const polygon = (corners, turn, radius) =>
  range(corners).map((index) => {
    const angle = 2 * Math.PI * (index + turn) / corners;
    return [radius * Math.sin(angle), -radius * Math.cos(angle)];
  });

const UP = polygon(3, 0, 1.35), DOWN = polygon(3, 0.5, 1.35), ROUND = polygon(12, 0, 1);

/** Classes that add up to 0 modulo 6 are born together, and have the same shape turned. */
export const CLASSES = [
  { name: "Class 1", colour: "orange", outline: UP },
  { name: "Class 2", colour: "green", outline: polygon(4, 0.5, 1.2) },
  { name: "Class 3", colour: "red", outline: ROUND },
  { name: "Class 4", colour: "plum", outline: polygon(4, 0, 1.2) },
  { name: "Class 5", colour: "blue", outline: DOWN },
];

const HOUSE = polygon(5, 0, 1.25), SHIELD = polygon(5, 0.5, 1.25);
const arrow = (sign) =>
  [[0, -1.5], [1.3, 1.2], [0, 0.5], [-1.3, 1.2]].map(([x, y]) => [x, sign * y]);

/** A positive charge points up and has a warm colour, and a negative one neither. */
export const CHARGES = [
  { name: "Charge +3 or more", colour: "plum", outline: arrow(1) },
  { name: "Charge +2", colour: "red", outline: HOUSE },
  { name: "Charge +1", colour: "orange", outline: UP },
  { name: "Charge −1", colour: "blue", outline: DOWN },
  { name: "Charge −2", colour: "green", outline: SHIELD },
  { name: "Charge −3 or less", colour: "plain", outline: arrow(-1) },
];

export const kindOfCharge = (charge) => CHARGES[3 - clamp(charge, -3, 3) - Number(charge < 0)];

/** By class, from 1. A run's statistics count charges only modulo 6. */
export const CHARGES_MODULO_SIX = [
  { ...kindOfCharge(1), name: "+1 or −5" },
  { ...kindOfCharge(2), name: "+2 or −4" },
  { name: "±3", colour: "plum", outline: ROUND },
  { ...kindOfCharge(-2), name: "−2 or +4" },
  { ...kindOfCharge(-1), name: "−1 or +5" },
];

/** A kind's marker, to stand in text. */
export function marker({ colour, outline }) {
  const corners = outline.map((point) => point.map((value) => `${50 + 33 * value}%`).join(" "));
  return make("span.marker", {
    style: `background: var(--${colour}); clip-path: polygon(${corners})`,
  });
}

/** Adds a kind's marker to a canvas's path. */
export function traceMarker(context, { outline }, x, y, radius) {
  const [lastX, lastY] = outline.at(-1);
  context.moveTo(x + radius * lastX, y + radius * lastY);
  for (const [dx, dy] of outline) context.lineTo(x + radius * dx, y + radius * dy);
}
