// The data of a matrix of dipole runs, as lib/Viewer/Dipoles.cpp stores it.
//
// `facts.rows` are the runs' summaries. Run N has these columns, in which currents and places are
// whole numbers of `facts.unit`:
//
//   run.N.seams.numbers, .predicted, .measured   some seams, with their currents a sweep
//   run.N.map.numbers, .predicted, .measured     the same for the glue seams near the dipole
//   run.N.map.ends                               x and y of each one's cell a, then of its cell b
//   run.N.string                                 x and y of each vertex from plus to minus
//   run.N.sweeps, run.N.rings                    some samples; for each, every ring's current so far

import { percent, range } from "common/numbers.js";

const BACKGROUND_COLOURS = ["blue", "orange", "green", "plum", "red", "sky"];

const DECIMAL = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });

/** A number of a summary, which is null where it is undefined. */
export const decimal = (value) =>
  Number.isFinite(value) ? DECIMAL.format(value + 0).replace("-", "−") : "–";

export const signedPercent = (share) =>
  Number.isFinite(share) ? (share < 0 ? "−" : "+") + percent(Math.abs(share)) : "–";

export const nameRing = ({ centre, R }) => `Radius ${R} around ${centre === "plus" ? "+q" : "−q"}`;

class Run {
  #column;

  constructor({ facts, column }, number, colour) {
    this.summary = facts.rows[number];
    this.number = number;
    this.colour = colour;
    this.unit = facts.unit;
    this.#column = (name) => column(`run.${number}.${name}`);
  }

  get isControl() {
    return this.summary.q === 0;
  }

  get title() {
    const { background, q, r } = this.summary;
    return `${this.isControl ? "Control" : `q = ${decimal(q)}, r = ${r}`} on ${background}`;
  }

  #getPoints(name) {
    const values = this.#column(name);
    return range(values.length / 2).map((i) => [0, 1].map((j) => values[2 * i + j] * this.unit));
  }

  #getCurrents(name) {
    return Array.from(this.#column(`${name}.numbers`), (seam, index) => ({
      seam,
      predicted: this.#column(`${name}.predicted`)[index] * this.unit,
      measured: this.#column(`${name}.measured`)[index] * this.unit,
    }));
  }

  get seams() {
    return this.#getCurrents("seams");
  }

  /** The seams of the map, each with the places of its two cells. */
  get links() {
    const ends = this.#getPoints("map.ends");
    return this.#getCurrents("map").map((link, i) => ({
      ...link,
      from: ends[2 * i],
      to: ends[2 * i + 1],
    }));
  }

  get string() {
    return this.#getPoints("string");
  }

  /** The points [sweep, current so far] of one ring. */
  getHistory(ring) {
    const sums = this.#column("rings"), { length } = this.summary.rings;
    return Array.from(this.#column("sweeps"), (sweep, row) => [sweep, sums[row * length + ring]]);
  }
}

export function readMatrix(data) {
  const names = [...new Set(data.facts.rows.map((row) => String(row.background)))];
  const colourOf = (name) => BACKGROUND_COLOURS[names.indexOf(name) % BACKGROUND_COLOURS.length];
  return {
    backgrounds: names.map((name) => ({ name: `Background ${name}`, colour: colourOf(name) })),
    runs: data.facts.rows.map((row, i) => new Run(data, i, colourOf(String(row.background)))),
  };
}
