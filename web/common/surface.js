// A canvas that stays sharp, and is drawn again when its size or the theme changes.

import { make } from "common/dom.js";
import { labelledTicks } from "common/numbers.js";

const colours = new Map();
const darkTheme = matchMedia("(prefers-color-scheme: dark)");
darkTheme.addEventListener("change", () => colours.clear());

/** One of the style sheets' colours, as a canvas takes it. */
export function colour(name) {
  if (!colours.has(name)) {
    colours.set(name, getComputedStyle(document.body).getPropertyValue(`--${name}`).trim());
  }
  return colours.get(name);
}

/** The same as [red, green, blue]. */
export const channels = (name) =>
  [1, 3, 5].map((at) => parseInt(colour(name).slice(at, at + 2), 16));

/** The channels of the colour that lies `share` of the way between two. */
export function blend(share, ends = ["low", "high"]) {
  const [low, high] = ends;
  const to = channels(high), held = Math.min(Math.max(share, 0), 1);
  return channels(low).map((from, index) => Math.round(from + held * (to[index] - from)));
}

export const cssColour = (rgb) => `rgb(${rgb.join(" ")})`;

export class Surface {
  width = 0;
  height = 0;
  #pending = false;
  #paint;

  /** `paint(context)` draws in CSS pixels. `label` describes the picture to a screen reader. */
  constructor(id, label, height, paint) {
    this.canvas = make("canvas", { id, role: "img", ariaLabel: label, style: `height: ${height}` });
    this.context = this.canvas.getContext("2d");
    this.#paint = paint;
    new ResizeObserver(() => this.#draw()).observe(this.canvas);
    darkTheme.addEventListener("change", () => this.redraw());
  }

  /** Draws once in the next frame, however often it is asked. */
  redraw() {
    if (this.#pending) return;
    this.#pending = true;
    this.canvas.dispatchEvent(new Event("stale"));
    requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    const { canvas, context } = this;
    this.#pending = false;
    if (canvas.clientWidth === 0) return;
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `11.5px ${getComputedStyle(canvas).fontFamily}`;
    context.textBaseline = "middle";
    this.#paint(context);
    canvas.dispatchEvent(new Event("painted"));
  }

  box(fill, x, y, width, height) {
    this.context.fillStyle = colour(fill);
    this.context.fillRect(x, y, width, height);
  }

  /** Strokes a line through points given as [x, y]. */
  line(stroke, points, { width = 1, dash = [] } = {}) {
    const { context } = this;
    Object.assign(context, { strokeStyle: colour(stroke), lineWidth: width, lineJoin: "round" });
    context.setLineDash(dash);
    context.beginPath();
    for (const [x, y] of points) context.lineTo(x, y);
    context.stroke();
    context.setLineDash([]);
  }

  /** Writes text, unless it is wider than `room`. Returns whether it did. */
  text(text, x, y, { align = "left", fill = "muted", room = Infinity } = {}) {
    if (this.context.measureText(text).width > room) return false;
    Object.assign(this.context, { textAlign: align, fillStyle: colour(fill) });
    this.context.fillText(text, x, y);
    return true;
  }

  /** Draws an axis and its name under a frame whose edges stand for `from` and `to`. */
  bottomAxis({ left, right, bottom }, from, to, name, firstLabel = from) {
    for (const { tick, label } of labelledTicks(firstLabel, to, (right - left) / 80)) {
      const x = left + (tick - from) / (to - from) * (right - left);
      this.box("muted", Math.round(x), bottom, 1, 4);
      this.text(label, x, bottom + 12, { align: "center", room: 2 * (this.width - x) });
    }
    this.text(name, (left + right) / 2, bottom + 28, { align: "center" });
  }

  /** Writes a name up the left edge. */
  sideLabel({ top, bottom }, name) {
    this.context.save();
    this.context.rotate(-Math.PI / 2);
    this.text(name, -(top + bottom) / 2, 7, { align: "center" });
    this.context.restore();
  }

  /** Calls `draw`, and keeps what it draws inside a frame. */
  clipped({ left, top, right, bottom }, draw) {
    this.context.save();
    this.context.beginPath();
    this.context.rect(left, top, right - left, bottom - top);
    this.context.clip();
    draw();
    this.context.restore();
  }

  /** Stretches an ImageData over a frame. */
  stretch(image, { left, top, right, bottom }, smooth = false) {
    const scratch = new OffscreenCanvas(image.width, image.height);
    scratch.getContext("2d").putImageData(image, 0, 0);
    this.context.imageSmoothingEnabled = smooth;
    this.context.drawImage(scratch, left, top, right - left, bottom - top);
  }
}
