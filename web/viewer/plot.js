// A plot of lines against the sweep.

import { explainOnHover, fill, make, swatch } from "common/dom.js";
import {
  clamp,
  counted,
  labelledTicks,
  largest,
  lowerBound,
  range,
  smallest,
  whole,
} from "common/numbers.js";
import { colour, Surface } from "common/surface.js";
import { marker, traceMarker } from "viewer/classes.js";

const MARKERS_PER_LINE = 6;

export class Plot {
  /**
   * Each of `lines` has a `name`, a `colour` and `values`, one for each of `sweeps`. It may have a
   * `dash`, or the `cls` whose marker it carries.
   */
  constructor(id, label, sweeps, lines) {
    this.sweeps = sweeps;
    this.lines = lines;
    this.label = label;
    this.surface = new Surface(id, label, "250px", (context) => this.#paint(context));
    const readout = make("div.row.legend", { id: `${id}-values` });
    const key = (line) => line.cls ? marker(line.cls) : swatch(line.colour);
    const readOut = (index) =>
      [
        make("span.muted", {}, `After ${counted(sweeps[index], "sweep")}`),
        lines.map((line) =>
          make("span", {}, key(line), `${line.name}: ${whole(line.values[index])}`)
        ),
      ].flat();
    fill(readout, readOut(sweeps.length - 1));
    explainOnHover(this.surface.canvas, (x) => {
      const { left, right } = this.#frame,
        sweep = Math.round((x - left) / (right - left) * sweeps.at(-1));
      return readOut(clamp(lowerBound(sweeps, sweep), 0, sweeps.length - 1));
    });
    this.element = make("div", {}, this.surface.canvas, readout);
  }

  get #frame() {
    return { left: 76, top: 10, right: this.surface.width - 14, bottom: this.surface.height - 36 };
  }

  #paint(context) {
    const { surface, sweeps, lines } = this, frame = this.#frame;
    const least = smallest(lines.map((line) => smallest(line.values)));
    const most = largest(lines.map((line) => largest(line.values)));
    const margin = 0.05 * (most - least) || 1;
    const from = least < most / 2 ? 0 : Math.max(least - margin, 0), to = most + margin;
    const xOf = (sweep) => frame.left + sweep / sweeps.at(-1) * (frame.right - frame.left);
    const yOf = (value) => frame.bottom - (value - from) / (to - from) * (frame.bottom - frame.top);
    for (const { tick, label } of labelledTicks(from, to, 6)) {
      surface.box("line", frame.left, Math.round(yOf(tick)), frame.right - frame.left, 1);
      surface.text(label, frame.left - 6, yOf(tick), { align: "right" });
    }
    surface.sideLabel(frame, this.label);
    surface.bottomAxis(frame, 0, sweeps.at(-1), "sweeps done");

    for (const { colour: stroke, values, dash, cls } of lines) {
      const points = Array.from(sweeps, (sweep, index) => [xOf(sweep), yOf(values[index])]);
      // A lone point would not show as a line.
      const drawn = points.length > 1 ? points : [[points[0][0] - 6, points[0][1]], points[0]];
      surface.line(stroke, drawn, { width: 2, dash });
      if (!cls) continue;
      // Opposite classes are about as many, so their markers take turns.
      context.beginPath();
      for (const index of range(MARKERS_PER_LINE)) {
        const [x, y] =
          points[Math.floor((index + (cls - 0.5) / 5) / MARKERS_PER_LINE * points.length)];
        traceMarker(context, cls, x, y, 4);
      }
      context.fillStyle = colour(stroke);
      context.fill();
    }
  }
}
