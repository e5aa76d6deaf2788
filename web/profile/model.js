// The call that lib/Profile/ProfilePage.cpp recorded.
//
// A *round* is the tiles' work up to a barrier, and the phase after it. Repeats are folded: a round
// that runs again is stored once, with a `weight`. Columns named round.* have an entry for each
// round and tile, and row.* for each phase and tile, where tiles count by their *place* in the
// package. A column named first* says where each entry's items start in other columns.

import { largest, lowerBound, range } from "common/numbers.js";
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
export const plainName = (op) => op.replace(/\bmid\.(partial_)?/g, "");

/** Groups steps by their location into source ops, and gives each step its `source`. */
function findSources(steps) {
  const byLocation = new Map();
  for (const step of steps) {
    const key = step.location || step.op;
    if (!byLocation.has(key)) byLocation.set(key, { location: step.location, steps: [] });
    step.source = byLocation.get(key);
    step.source.steps.push(step);
  }
  for (const source of byLocation.values()) {
    const ops = source.steps.map((step) => step.op);
    const main = ops.filter((op) => !HELPERS.test(op));
    source.name = [...new Set((main.length ? main : ops).map(plainName))].join(" + ");
  }
}

export class Profile {
  constructor({ facts, column }) {
    this.facts = facts;
    this.column = column;
    this.report = facts.report;
    this.machine = facts.machine;
    this.kernels = facts.kernels.map((kernel) => ({ ...kernel, doing: classify(kernel) }));
    this.steps = facts.steps;
    shortenLocations([...facts.steps, ...facts.buffers]);
    findSources(this.steps);
    this.unknownSource = { name: "unknown op", location: "", steps: [] };

    const logical = column("physical.logical");
    /** The logical tile at each place, and the other way, with -1 for a tile that is not used. */
    this.tiles = column("tile.physical").map((physical) => logical[physical]);
    this.places = new Int32Array(this.machine.tiles).fill(-1);
    this.tiles.forEach((tile, place) => this.places[tile] = place);
    this.tileLimit = largest(this.tiles) + 1;

    this.phases = this.report.phases.map((phase, index) => {
      const step = facts.phaseSteps[index];
      // No schedule of the same messages can beat the bound.
      const mostSaved = (phase.horizon - phase.busiest) * phase.executions;
      const rowCycles = this.#slice("row.cycles", index);
      return { ...phase, index, step, mostSaved, rowCycles, source: this.sourceOf(step) };
    });
    this.#nameTensors();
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

  /** Gives each source op the `tensors` that its phases fetch, by which a reader knows it. */
  #nameTensors() {
    const bound = new Set(this.facts.bindings.map(({ name }) => name)), fetched = new Map();
    for (const { name, source } of this.phases) {
      const names = name.split(" + ").filter((part) => bound.has(part));
      fetched.set(source, new Set([...fetched.get(source) ?? [], ...names]));
    }
    for (const [source, names] of fetched) source.tensors = [...names].join(", ");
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
