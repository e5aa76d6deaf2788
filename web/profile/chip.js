// The chip from above, with each tile coloured by a number of bytes.

import { fill, make, rampLegend } from "common/dom.js";
import { bytes, largest } from "common/numbers.js";
import { blend, colour, cssColour, Surface } from "common/surface.js";
import { explainOnHover } from "common/tooltip.js";

const COLUMNS = 64;

export class ChipMap {
  #values = [];
  #marked = -1;

  constructor(id, profile, onClick = null) {
    this.logical = profile.column("physical.logical");
    this.rows = Math.ceil(this.logical.length / COLUMNS);
    this.surface = new Surface(
      id,
      "The tiles of the chip",
      "auto",
      (context) => this.#paint(context),
    );
    this.legend = make("div");
    const { canvas } = this.surface;
    Object.assign(canvas.style, { aspectRatio: `${COLUMNS} / ${this.rows}`, contain: "size" });
    this.element = make("div", {}, canvas, this.legend);
    explainOnHover(canvas, (x, y) => {
      const tile = this.#tileAt(x, y);
      return [`Tile ${tile}`, bytes(this.#values[tile])];
    });
    if (!onClick) return;
    canvas.style.cursor = "pointer";
    canvas.onclick = (event) => onClick(this.#tileAt(event.offsetX, event.offsetY));
  }

  /** `values` are by logical tile. Tiles with none stay blank. */
  show(name, values) {
    this.#values = values;
    this.most = largest(values);
    fill(this.legend, rampLegend(name, bytes(0), bytes(this.most)));
    this.surface.redraw();
  }

  mark(tile) {
    this.#marked = tile;
    this.surface.redraw();
  }

  #tileAt(x, y) {
    const side = this.surface.width / COLUMNS;
    const cell = (at, count) => Math.min(Math.max(Math.floor(at / side), 0), count - 1);
    return this.logical[cell(y, this.rows) * COLUMNS + cell(x, COLUMNS)];
  }

  #paint(context) {
    const side = this.surface.width / COLUMNS;
    const corner = (physical) => [physical % COLUMNS * side, Math.floor(physical / COLUMNS) * side];
    this.logical.forEach((tile, physical) => {
      const value = this.#values[tile], [x, y] = corner(physical);
      const inset = value > 0 ? 0.6 : 0.4 * side;
      context.fillStyle = value > 0 ? cssColour(blend(value / this.most)) : colour("grey");
      context.fillRect(x + inset, y + inset, side - 2 * inset, side - 2 * inset);
    });
    if (this.#marked < 0) return;
    Object.assign(context, { strokeStyle: colour("orange"), lineWidth: 2.5 });
    context.strokeRect(...corner(this.logical.indexOf(this.#marked)), side, side);
  }
}
