// The geodesic mesh. The children of cell c are cells 4c to 4c + 3 of the next level.

const PHI = (1 + Math.sqrt(5)) / 2;

export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const cross = (a, b) => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];

function unit(x, y, z) {
  const length = Math.sqrt(x * x + y * y + z * z);
  return [x / length, y / length, z / length];
}

export const midpoint = (a, b) => unit(a[0] + b[0], a[1] + b[1], a[2] + b[2]);

// deno-fmt-ignore
const VERTICES = [
  [-1, PHI, 0], [1, PHI, 0], [-1, -PHI, 0], [1, -PHI, 0], [0, -1, PHI], [0, 1, PHI],
  [0, -1, -PHI], [0, 1, -PHI], [PHI, 0, -1], [PHI, 0, 1], [-PHI, 0, -1], [-PHI, 0, 1],
].map(([x, y, z]) => unit(x, y, z));

/** The corners of each cell of level 0. */
// deno-fmt-ignore
export const BASE_CELLS = [
  [0, 11, 5], [0, 5, 1], [0, 1, 7], [0, 7, 10], [0, 10, 11], [1, 5, 9], [5, 11, 4], [11, 10, 2],
  [10, 7, 6], [7, 1, 8], [3, 9, 4], [3, 4, 2], [3, 2, 6], [3, 6, 8], [3, 8, 9], [4, 9, 5],
  [2, 4, 11], [6, 2, 10], [8, 6, 7], [9, 8, 1],
].map((corners) => corners.map((vertex) => VERTICES[vertex]));

export const countCells = (level) => BASE_CELLS.length * 4 ** level;

/** About the length of a cell's side, on the unit sphere. */
export const cellSide = (level) => 1.2 / 2 ** level;

export function cornersOf(cell, level) {
  if (level === 0) return BASE_CELLS[cell];
  const [a, b, c] = cornersOf(cell >> 2, level - 1);
  const ab = midpoint(a, b), bc = midpoint(b, c), ca = midpoint(c, a);
  return [[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]][cell & 3];
}

export function centreOf(cell, level) {
  const [a, b, c] = cornersOf(cell, level);
  return unit(a[0] + b[0] + c[0], a[1] + b[1] + c[1], a[2] + b[2] + c[2]);
}

/** The point at a longitude and latitude, in radians. */
export function pointAt(longitude, latitude) {
  const radius = Math.cos(latitude);
  return [radius * Math.cos(longitude), radius * Math.sin(longitude), Math.sin(latitude)];
}

export const anglesOf = ([x, y, z]) => [Math.atan2(y, x), Math.atan2(z, Math.hypot(x, y))];

/** The directions right, up and out of the screen for one who faces a place with north up. */
export function axesFacing(longitude, latitude) {
  const out = pointAt(longitude, latitude), right = [-Math.sin(longitude), Math.cos(longitude), 0];
  return [right, cross(out, right), out];
}
