// The call that lib/Profile/ProfilePage.cpp recorded.
//
// A *round* is the tiles' work up to a barrier, and the phase after it. Repeats are folded: a round
// that runs again is stored once, with a `weight`. Columns named round.* have an entry for each
// round and tile, and row.* for each phase and tile, where tiles count by their *place* in the
// package. A column named first* says where each entry's items start in other columns.

import { largest, lowerBound, range } from "common/numbers.js";
import { Card } from "profile/cards.js";
import { shortenLocations } from "profile/locations.js";

/** What a tile can be doing. */
export const DOING = {
  matrix: { name: "Matrix products", colour: "blue" },
  arithmetic: { name: "Other arithmetic", colour: "sky" },
  moving: { name: "Copies and casts", colour: "green" },
  exchange: { name: "Exchange", colour: "orange" },
  overhead: { name: "Overhead", colour: "plum" },
  waiting: { name: "Waiting", colour: "grey" },
};

export const ACTIVITY = { send: 0, receive: 1, lend: 2 };

function classify({ name }) {
  if (/^(gemm|conv)/.test(name)) return "matrix";
  if (name === "patch_rows") return "overhead";
  return /^(copy|cast|fill|pack|unpack|rearrange|transpose)/.test(name) ? "moving" : "arithmetic";
}

/** Ops that only serve another at the same location. */
const HELPERS = /^(exchange\.|mid\.(relayout|pack|quantize|reduce_scatter|upload|member)$)/;
/** The adding up of a product's partial results, where other ops are fused into it. */
const SUM = "sum";
const plainName = (op) =>
  op.replace(/\bmid\.(partial_)?/g, "").replace("reduce_scatter + ", `${SUM} + `);

/** By the op that makes a buffer, what that is to the source op. Otherwise it is its result. */
const BUFFER_KINDS = [
  { pattern: /^mid\.(relayout|pack|quantize|member|load)$/, kind: "Operand of" },
  { pattern: /^mid\.partial_/, kind: "Partial results of" },
  { pattern: /^mid\.repeat$/, kind: "Carried by" },
];
const MOST_TENSORS_LISTED = 6;

/** The inputs, parameters and state that steps work on, by which a reader knows them. */
export function listTensors(steps) {
  const names = [...new Set(steps.flatMap((step) => step.tensors))];
  const more = names.splice(MOST_TENSORS_LISTED).length;
  return names.join(", ") + (more ? ` and ${more} more` : "");
}

/** A constant of one value is a number to the reader, who never gave it a name. */
function dropSplats(steps, cards) {
  const splats = cards.flatMap((card) => card.bindings).filter((binding) => binding.isSplat);
  const names = new Set(splats.map(({ name }) => name));
  for (const step of steps) step.tensors = step.tensors.filter((name) => !names.has(name));
}

/** Groups steps by their location into source ops, and gives each step its `source`. */
function findSources(steps) {
  const byLocation = new Map();
  for (const step of steps) {
    // Products that run side by side take one stretch of time, which the first is charged for.
    const { location, op } = step.product?.grid.includes("+abreast") ? step.product.steps[0] : step;
    const key = location || op;
    if (!byLocation.has(key)) byLocation.set(key, { location, steps: [] });
    step.source = byLocation.get(key);
    step.source.steps.push(step);
  }
  for (const source of byLocation.values()) {
    // Entry points may share a location, and yet compute differently there.
    const run = source.steps.filter((step) => step.isRun), own = run.length ? run : source.steps;
    const ops = own.map((step) => step.op), main = ops.filter((op) => !HELPERS.test(op));
    const names = (main.length ? main : ops).flatMap((op) => plainName(op).split(" + "));
    source.name = [...new Set(names)].filter((name) => name !== SUM).join(" + ");
    source.tensors = listTensors(own);
  }
  return byLocation;
}

/** Lists the `grids` as {numbers, grid, steps}, and gives each of those steps its `product`. */
function findProducts(steps, grids) {
  const products = grids.map((grid, number) => ({ numbers: [number], grid, steps: [] }));
  for (const step of steps.filter((step) => step.grids.length > 0)) {
    step.product = products[step.grids[0]];
    step.product.numbers = step.grids;
    step.product.steps.push(step);
  }
  const joined = new Set(products.flatMap(({ numbers }) => numbers.slice(1)));
  return products.filter(({ steps }, number) => steps.length > 0 || !joined.has(number));
}

export class Profile {
  #sources;

  constructor({ facts, column }) {
    this.facts = facts;
    this.column = column;
    this.report = facts.report;
    this.machine = facts.machine;
    this.kernels = facts.kernels.map((kernel) => ({ ...kernel, doing: classify(kernel) }));
    this.steps = facts.steps;
    for (const steps of [column("call.step"), facts.phaseSteps]) {
      for (const step of steps) if (step >= 0) this.steps[step].isRun = true;
    }
    shortenLocations([...this.steps, ...facts.cards.flatMap((card) => card.buffers)]);
    dropSplats(this.steps, facts.cards);
    this.products = findProducts(this.steps, facts.grids);
    this.#sources = findSources(this.steps);
    this.unknownSource = { name: "unknown op", location: "", steps: [] };
    this.cards = facts.cards.map((card, index) => new Card(this, card, index));

    const { tiles, places } = this.placeTiles(column("tile.physical"));
    this.tiles = tiles;
    this.places = places;
    this.tileLimit = largest(this.tiles) + 1;

    this.phases = this.report.phases.map((phase, index) => {
      const step = facts.phaseSteps[index];
      // No schedule of the same messages can beat the bound.
      const mostSaved = (phase.horizon - phase.busiest) * phase.executions;
      const rowCycles = this.#slice("row.cycles", index);
      return { ...phase, index, step, mostSaved, rowCycles, source: this.sourceOf(step) };
    });
    /** The cycles of the folded call, in which a round starts `at`. */
    this.length = 0;
    this.rounds = facts.rounds.map((round, index) => {
      const at = this.length;
      this.length += round.length;
      const arrivals = this.#slice("round.arrival", index);
      const slowest = arrivals.indexOf(largest(arrivals));
      return { ...round, index, at, arrivals, slowest, phase: this.phases[round.phase] };
    });
    this.roundEnds = this.rounds.map((round) => round.at + round.length);
    this.calls = Object.fromEntries(
      ["kernel", "step", "start", "cycles", "count", "cyclesAtPeak"]
        .map((name) => [name, column(`call.${name}`)]),
    );
    this.firstCalls = column("round.firstCall");
  }

  /** The logical tile at each place, and the other way, with -1 for a tile that is not used. */
  placeTiles(physical) {
    const logical = this.column("physical.logical"), tiles = physical.map((tile) => logical[tile]);
    const places = new Int32Array(this.machine.tiles).fill(-1);
    tiles.forEach((tile, place) => places[tile] = place);
    return { tiles, places };
  }

  /** Without debug data, any step may have run. */
  runsAnyStep(first, last) {
    for (let step = first; step <= last; step++) {
      if (!this.steps[step] || this.steps[step].isRun) return true;
    }
    return false;
  }

  cardOf(step) {
    const index = this.steps.indexOf(step);
    return this.cards.findLast((card) => card.firstStep <= index);
  }

  /** What a buffer that the host does not know is for. Only a tensor's has a layout. */
  nameBuffer({ name, location, layout, lastStep }) {
    const found = BUFFER_KINDS.find(({ pattern }) => pattern.test(name));
    const reader = this.steps[lastStep];
    const isRead = found?.kind === "Operand of" && reader?.location === location;
    const own = isRead ? reader.op : name;
    const op = (HELPERS.test(own) && this.#sources.get(location)?.name) || plainName(own);
    return `${layout ? found?.kind ?? "Result of" : "Buffer of"} ${op}`;
  }

  #slice(name, index) {
    return this.column(name).subarray(index * this.tiles.length, (index + 1) * this.tiles.length);
  }

  sourceOf(step) {
    return this.steps[step]?.source ?? this.unknownSource;
  }

  roundAt(time) {
    return this.rounds[Math.min(lowerBound(this.roundEnds, time), this.rounds.length - 1)];
  }

  /** Visits what a tile calls in a round, by indices in `calls`. */
  forEachCall(round, place, visit) {
    const entry = round.index * this.tiles.length + place;
    for (let call = this.firstCalls[entry]; call < this.firstCalls[entry + 1]; call++) visit(call);
  }

  /** By place, the cycles of a phase's rows: in all, sending, receiving and lending a lane. */
  rowsOf(phase) {
    const names = ["cycles", "sending", "receiving", "lending"];
    return Object.fromEntries(names.map((name) => [name, this.#slice(`row.${name}`, phase.index)]));
  }

  /** Returns a function that calls `visit(kind, start, end, paired)` for a place's activities. */
  activitiesOf(phase) {
    const first = this.column("row.firstActivity");
    const [kinds, paired, pauses, cycles] = ["kind", "paired", "pause", "cycles"]
      .map((name) => this.column(`activity.${name}`));
    return (place, visit) => {
      const entry = phase.index * this.tiles.length + place;
      // They are ordered by kind, and each starts a pause after the last of its kind.
      for (let i = first[entry], kind = -1, end = 0; i < first[entry + 1]; i++) {
        const start = (kinds[i] === kind ? end : 0) + pauses[i];
        kind = kinds[i];
        end = start + cycles[i];
        visit(kind, start, end, paired[i]);
      }
    };
  }

  /** The stretches of the folded call that repeat, as {from, to, iterations}. */
  findRepeats() {
    const repeats = [];
    for (const { at, length, weight } of this.rounds.filter((round) => round.weight > 1)) {
      if (repeats.at(-1)?.to !== at) repeats.push({ from: at, to: at, iterations: 0 });
      repeats.at(-1).to += length;
      repeats.at(-1).iterations = Math.max(repeats.at(-1).iterations, weight);
    }
    return repeats;
  }

  /** For each step, when in the folded call it first starts; then the call's end. */
  findStepTimes() {
    const times = range(this.steps.length + 1).map(() => this.length);
    const note = (step, time) => step >= 0 && (times[step] = Math.min(times[step], time));
    const { step, start } = this.calls;
    for (const round of this.rounds) {
      for (let place = 0; place < this.tiles.length; place++) {
        this.forEachCall(round, place, (call) => note(step[call], round.at + start[call]));
      }
      if (round.phase) note(round.phase.step, round.at + round.work);
    }
    for (let i = times.length - 2; i >= 0; i--) times[i] = Math.min(times[i], times[i + 1]);
    times[0] = 0;
    return times;
  }
}
