// Points and lines against two axes.

import { largest, smallest, ticks } from "common/numbers.js";
import { colour, Surface } from "common/surface.js";
import { explainOnHover } from "common/tooltip.js";
import { decimal } from "dipoles/model.js";

const PICK_RADIUS = 10;
/** More points than this are drawn as dots. */
const MOST_DISCS = 600;

/** The ends of an axis that has room for `values` and for 0. */
function fit(values) {
  const least = Math.min(smallest(values), 0), most = Math.max(largest(values), 0);
  const margin = 0.05 * (most - least) || 1;
  return [least - margin, most + margin];
}

export class Chart {
  /**
   * `names` are those of x and y.
   * Each of `points` has `x`, `y`, a `colour` and the `lines` that explain it. It may have an `error`
   * in y, and an `onPick`. Each of `curves` has a `colour`, `points` as [x, y], and perhaps a `dash`.
   * With `isComparison`, both axes are alike, and a line shows where x and y agree.
   */
  constructor(id, names, { points = [], curves = [], isComparison = false }) {
    this.names = names;
    this.points = points.filter(({ x, y }) => Number.isFinite(x) && Number.isFinite(y));
    const places = [...this.points.map(({ x, y }) => [x, y]), ...curves.flatMap((c) => c.points)];
    this.limits = [0, 1].map((axis) =>
      fit(isComparison ? places.flat() : places.map((place) => place[axis]))
    );
    const diagonal = this.limits[0].map((end) => [end, end]);
    this.curves = isComparison ? [{ colour: "muted", dash: [5, 4], points: diagonal }] : curves;
    this.surface = new Surface(id, `${names[1]} against ${names[0]}`, "340px", () => this.#paint());
    this.element = this.surface.canvas;
    explainOnHover(this.element, (x, y) => this.#pointAt(x, y)?.lines);
    this.element.onclick = (event) => this.#pointAt(event.offsetX, event.offsetY)?.onPick?.();
  }

  get #frame() {
    return { left: 64, top: 10, right: this.surface.width - 14, bottom: this.surface.height - 36 };
  }

  /** Where a point lies on the canvas. */
  place(x, y) {
    const { left, top, right, bottom } = this.#frame, [[x0, x1], [y0, y1]] = this.limits;
    return [
      left + (x - x0) / (x1 - x0) * (right - left),
      bottom - (y - y0) / (y1 - y0) * (bottom - top),
    ];
  }

  #pointAt(x, y) {
    let nearest = null, distance = PICK_RADIUS;
    for (const point of this.points) {
      const [ownX, ownY] = this.place(point.x, point.y), own = Math.hypot(ownX - x, ownY - y);
      if (own < distance) [nearest, distance] = [point, own];
    }
    return nearest;
  }

  #paintAxes() {
    const { surface } = this, frame = this.#frame, { left, top, right, bottom } = frame;
    for (const tick of ticks(...this.limits[0], (right - left) / 70, 0)) {
      const [x] = this.place(tick, 0);
      surface.box("line", Math.round(x), top, 1, bottom - top);
      surface.text(decimal(tick), x, bottom + 12, { align: "center" });
    }
    for (const tick of ticks(...this.limits[1], 8, 0)) {
      const [, y] = this.place(0, tick);
      surface.box("line", left, Math.round(y), right - left, 1);
      surface.text(decimal(tick), left - 6, y, { align: "right" });
    }
    surface.text(this.names[0], (left + right) / 2, bottom + 28, { align: "center" });
    surface.sideLabel(frame, this.names[1]);
  }

  #paintPoint({ x, y, error, colour: name }, radius) {
    const { surface } = this, { context } = surface;
    if (error > 0) surface.line(name, [this.place(x, y - error), this.place(x, y + error)]);
    context.beginPath();
    context.arc(...this.place(x, y), radius, 0, 2 * Math.PI);
    context.fillStyle = colour(name);
    context.fill();
  }

  #paint() {
    const { surface } = this;
    this.#paintAxes();
    surface.clipped(this.#frame, () => {
      for (const { colour: name, points, dash } of this.curves) {
        surface.line(name, points.map(([x, y]) => this.place(x, y)), { width: 1.5, dash });
      }
      surface.context.globalAlpha = 0.7;
      const radius = this.points.length > MOST_DISCS ? 1.8 : 3.5;
      for (const point of this.points) this.#paintPoint(point, radius);
    });
  }
}
