// A flat map of the carriers near an observer, which keeps distances from it.

import { fill, hint, make, rampLegend } from "common/dom.js";
import { clamp, counted, largest, smallest, whole } from "common/numbers.js";
import { blend, colour, cssColour, Surface } from "common/surface.js";
import { explainOnHover } from "common/tooltip.js";
import { anglesOf, axesFacing, centreOf, cornersOf, dot, midpoint } from "viewer/geometry.js";
import { PORTS } from "viewer/model.js";

/** Cells that reach further round the sphere than this, in radians, would be torn by the map. */
const FURTHEST = 2.5;
/** The map bends the sides of cells, so they are cut until they are as short as at this level. */
const STRAIGHT_LEVEL = 3;

function outlineOf(carrier, level) {
  let points = cornersOf(carrier, level);
  for (let finer = level; finer < STRAIGHT_LEVEL; finer++) {
    points = points.flatMap((point, i, all) => [point, midpoint(point, all[(i + 1) % all.length])]);
  }
  return points;
}

export class Patch {
  constructor(run) {
    this.run = run;
    this.surface = new Surface(
      "patch",
      "The loads around the observer",
      "420px",
      (context) => this.#paint(context),
    );
    this.legend = make("div", { id: "patch-legend" });
    explainOnHover(this.surface.canvas, (x, y) => {
      const { context } = this.surface, ratio = devicePixelRatio;
      const found = this.cells.find(({ path }) =>
        context.isPointInPath(path, x * ratio, y * ratio)
      );
      return found &&
        [`Carrier ${found.carrier}`, `Load ${whole(found.load)} on its ${PORTS} ports`];
    });
  }

  show(get, centre, cut) {
    const [right, up, out] = axesFacing(...anglesOf(centre)), { level } = this.run;
    const angleTo = (point) => Math.acos(clamp(dot(out, point), -1, 1));
    const flatten = (point) => {
      const angle = angleTo(point), stretch = angle / Math.sin(angle);
      return { angle, x: stretch * dot(right, point), y: -stretch * dot(up, point) };
    };
    const carriers = get("cells"), loads = get("patchLoads").subarray(cut.index * carriers.length);
    // The cell opposite the observer may have all its outline near enough, around all the others.
    this.cells = Array.from(carriers, (carrier, index) => ({
      carrier,
      load: loads[index],
      outline: outlineOf(carrier, level).map(flatten),
      path: new Path2D(),
    })).filter(({ carrier, outline }) =>
      angleTo(centreOf(carrier, level)) < FURTHEST && outline.every(({ angle }) => angle < FURTHEST)
    );
    this.least = smallest(this.cells.map(({ load }) => load));
    this.most = largest(this.cells.map(({ load }) => load));
    const hidden = carriers.length - this.cells.length;
    fill(
      this.legend,
      rampLegend("Load of a carrier", whole(this.least), whole(this.most)),
      hidden > 0 && hint(`The map leaves out ${counted(hidden, "carrier")} on the far side.`),
    );
    this.surface.redraw();
  }

  #paint(context) {
    const { width, height } = this.surface;
    const reach = largest(this.cells.flatMap(({ outline }) => outline.map(({ angle }) => angle)));
    const scale = (Math.min(width, height) / 2 - 4) / reach;
    Object.assign(context, { strokeStyle: colour("card"), lineWidth: 1, lineJoin: "round" });
    for (const cell of this.cells) {
      cell.path = new Path2D();
      for (const { x, y } of cell.outline) {
        cell.path.lineTo(width / 2 + scale * x, height / 2 + scale * y);
      }
      cell.path.closePath();
      context.fillStyle = cssColour(
        blend((cell.load - this.least) / (this.most - this.least || 1)),
      );
      context.fill(cell.path);
      context.stroke(cell.path);
    }
    Object.assign(context, { strokeStyle: colour("orange"), lineWidth: 3 });
    if (this.cells.length) context.stroke(this.cells[0].path);
  }
}
