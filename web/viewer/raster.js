// Finds the cell under each pixel of a view of the sphere. No mesh is stored: cells are split as
// they are drawn, and those out of sight are never split. This needs no graphics processor.

import { BASE_CELLS, cellSide, dot, midpoint } from "viewer/geometry.js";

/** Cells are split at least this often, so that the sphere is round. */
const ROUND_LEVEL = 5;

export class CellRaster {
  /** `radius` is the sphere's, in pixels, and `axes` are as axesFacing gives them. */
  constructor(width, height, radius, axes, level) {
    this.width = width;
    this.height = height;
    this.radius = radius;
    this.depth = Math.max(level, ROUND_LEVEL);
    this.shift = 2 * (this.depth - level);
    /** For each pixel, a cell of `level`, or -1 off the sphere. */
    this.cells = new Int32Array(width * height).fill(-1);
    BASE_CELLS.forEach((corners, cell) => {
      const [a, b, c] = corners.map((corner) => axes.map((axis) => dot(axis, corner)));
      this.#split(cell, 0, a, b, c);
    });
  }

  #split(cell, level, a, b, c) {
    if (level === this.depth) return this.#fill(cell >> this.shift, a, b, c);
    const reach = 1.2 * cellSide(level), { width, height, radius } = this;
    const isAside = Math.abs(a[0]) - reach > width / 2 / radius ||
      Math.abs(a[1]) - reach > height / 2 / radius;
    if (isAside || (a[2] < 0 && b[2] < 0 && c[2] < 0)) return;
    const ab = midpoint(a, b), bc = midpoint(b, c), ca = midpoint(c, a);
    this.#split(4 * cell, level + 1, a, ab, ca);
    this.#split(4 * cell + 1, level + 1, b, bc, ab);
    this.#split(4 * cell + 2, level + 1, c, ca, bc);
    this.#split(4 * cell + 3, level + 1, ab, bc, ca);
  }

  /** Fills the pixels whose centres a triangle covers, if it faces the viewer. */
  #fill(cell, a, b, c) {
    const { width, height, radius, cells } = this, x0 = width / 2 - 0.5, y0 = height / 2 - 0.5;
    const ax = x0 + radius * a[0], bx = x0 + radius * b[0], cx = x0 + radius * c[0];
    const ay = y0 - radius * a[1], by = y0 - radius * b[1], cy = y0 - radius * c[1];
    const left = Math.max(Math.ceil(Math.min(ax, bx, cx)), 0);
    const right = Math.min(Math.max(ax, bx, cx), width - 1);
    const bottom = Math.min(Math.max(ay, by, cy), height - 1);
    // Rounding must leave no pixel on an edge to neither side.
    const SLACK = 1e-7;
    for (let y = Math.max(Math.ceil(Math.min(ay, by, cy)), 0); y <= bottom; y++) {
      for (let x = left; x <= right; x++) {
        const isInside = (bx - ax) * (y - ay) - (by - ay) * (x - ax) < SLACK &&
          (cx - bx) * (y - by) - (cy - by) * (x - bx) < SLACK &&
          (ax - cx) * (y - cy) - (ay - cy) * (x - cx) < SLACK;
        if (isInside) cells[y * width + x] = cell;
      }
    }
  }
}
