// A plot of lines against the sweep.

import { fill, make, swatch } from "common/dom.js";
import {
  clamp,
  labelledTicks,
  largest,
  lowerBound,
  range,
  smallest,
  whole,
} from "common/numbers.js";
import { colour, Surface } from "common/surface.js";
import { explainOnHover } from "common/tooltip.js";
import { marker, traceMarker } from "viewer/kinds.js";

/** Stands among the sweeps, which count from 0, for the state before the first. */
export const START = -1;
const MARKERS_PER_LINE = 6;

export class Plot {
  /**
   * Each of `lines` has a `name`, a `colour` and `values`, one for each of `sweeps`. It may have a
   * `dash`, or the `outline` of a marker.
   */
  constructor(id, label, sweeps, lines) {
    this.sweeps = sweeps;
    this.lines = lines;
    this.label = label;
    this.surface = new Surface(id, label, "250px", (context) => this.#paint(context));
    const readout = make("div.row.legend", { id: `${id}-values` });
    const key = (line) => line.outline ? marker(line) : swatch(line.colour);
    const when = (sweep) => sweep === START ? "At the start" : `After sweep ${whole(sweep)}`;
    const readOut = (index) =>
      [
        make("span.muted", {}, when(sweeps[index])),
        lines.map((line) =>
          make("span", {}, key(line), `${line.name}: ${whole(line.values[index])}`)
        ),
      ].flat();
    fill(readout, readOut(sweeps.length - 1));
    explainOnHover(this.surface.canvas, (x) => {
      const { left, right } = this.#frame,
        sweep = START + Math.round((x - left) / (right - left) * (sweeps.at(-1) - START));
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
    const xOf = (sweep) =>
      frame.left + (sweep - START) / (sweeps.at(-1) - START) * (frame.right - frame.left);
    const yOf = (value) => frame.bottom - (value - from) / (to - from) * (frame.bottom - frame.top);
    for (const { tick, label } of labelledTicks(from, to, 6)) {
      surface.box("line", frame.left, Math.round(yOf(tick)), frame.right - frame.left, 1);
      surface.text(label, frame.left - 6, yOf(tick), { align: "right" });
    }
    surface.sideLabel(frame, this.label);
    surface.bottomAxis(frame, START, sweeps.at(-1), "after sweep", 0);

    for (const [number, line] of lines.entries()) {
      const { colour: stroke, values, dash } = line;
      const points = Array.from(sweeps, (sweep, index) => [xOf(sweep), yOf(values[index])]);
      // A lone point would not show as a line.
      const drawn = points.length > 1 ? points : [[points[0][0] - 6, points[0][1]], points[0]];
      surface.line(stroke, drawn, { width: 2, dash });
      if (!line.outline) continue;
      // Opposite classes are about as many, so their markers take turns.
      context.beginPath();
      for (const index of range(MARKERS_PER_LINE)) {
        const [x, y] = points[
          Math.floor((index + (number + 0.5) / lines.length) / MARKERS_PER_LINE * points.length)
        ];
        traceMarker(context, line, x, y, 4);
      }
      context.fillStyle = colour(stroke);
      context.fill();
    }
  }
}
