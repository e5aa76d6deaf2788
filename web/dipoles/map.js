// The currents between the carriers around a dipole, as arrows on a flat map.

import { largest } from "common/numbers.js";
import { colour, Surface } from "common/surface.js";
import { explainOnHover } from "common/tooltip.js";
import { decimal } from "dipoles/model.js";

const PICK_RADIUS = 12;
const HEIGHT = "min(520px, 85vw)";

export const describeSeam = ({ seam, predicted, measured }) => [
  `Seam ${seam}`,
  `Predicted: ${decimal(predicted)}`,
  `Measured: ${decimal(measured)}`,
];

export class CurrentMap {
  /** `kind` is "predicted" or "measured". Both kinds of a run have one scale. */
  constructor(run, kind) {
    this.run = run;
    this.kind = kind;
    this.links = run.links;
    this.strongest = largest(
      this.links.flatMap((link) => [link.predicted, link.measured].map(Math.abs)),
    );
    this.reach = largest(
      [...this.links.map((link) => link.from), ...run.string].map((place) => Math.hypot(...place)),
    );
    this.surface = new Surface(`${kind}-map`, `The ${kind} currents`, HEIGHT, () => this.#paint());
    this.element = this.surface.canvas;
    explainOnHover(this.element, (x, y) => {
      const distanceOf = ({ from, to }) => {
        const [ownX, ownY] = this.#place([(from[0] + to[0]) / 2, (from[1] + to[1]) / 2]);
        return Math.hypot(ownX - x, ownY - y);
      };
      const near = this.links.filter((link) => distanceOf(link) < PICK_RADIUS);
      const [nearest] = near.sort((a, b) => distanceOf(a) - distanceOf(b));
      return nearest && describeSeam(nearest);
    });
  }

  #place([x, y]) {
    const { width, height } = this.surface;
    const scale = (Math.min(width, height) / 2 - 12) / (this.reach || 1);
    return [width / 2 + scale * x, height / 2 - scale * y];
  }

  /** An arrow's area is in proportion to its current. */
  #paintArrow(link) {
    const current = link[this.kind], { context } = this.surface;
    const [x0, y0] = this.#place(link.from), [x1, y1] = this.#place(link.to);
    const size = 0.8 * Math.sign(current) * Math.sqrt(Math.abs(current) / this.strongest);
    const x = (x0 + x1) / 2, y = (y0 + y1) / 2, dx = size * (x1 - x0), dy = size * (y1 - y0);
    context.moveTo(x + dx, y + dy);
    context.lineTo(x - 0.6 * dx - 0.45 * dy, y - 0.6 * dy + 0.45 * dx);
    context.lineTo(x - 0.6 * dx + 0.45 * dy, y - 0.6 * dy - 0.45 * dx);
  }

  #paintCharge(place, label) {
    const { surface } = this, { context } = surface;
    context.beginPath();
    context.arc(...place, 7, 0, 2 * Math.PI);
    context.fillStyle = colour("text");
    context.fill();
    surface.text(label, ...place, { align: "center", fill: "card" });
  }

  #paint() {
    const { surface, links, run } = this, { context } = surface;
    for (const { from, to } of links) surface.line("line", [this.#place(from), this.#place(to)]);
    const string = run.string.map((place) => this.#place(place));
    surface.line("muted", string, { dash: [3, 3] });
    context.beginPath();
    for (const link of links) if (link[this.kind]) this.#paintArrow(link);
    context.fillStyle = colour(run.colour);
    context.fill();
    if (run.isControl) return;
    const [first, last] = run.summary.q > 0 ? ["+", "−"] : ["−", "+"];
    this.#paintCharge(string[0], first);
    this.#paintCharge(string.at(-1), last);
  }
}
