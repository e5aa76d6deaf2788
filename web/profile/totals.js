// Adds up a profile's cycles.

import { sum } from "common/numbers.js";
import { DOING } from "profile/model.js";

const byActivity = () => Object.fromEntries(Object.keys(DOING).map((key) => [key, 0]));

/** The cycles of a source op, a product or a kernel. */
class Account {
  /** On the slowest tile between each two barriers, so that accounts add up to the call. */
  critical = byActivity();
  /** In kernels, on all tiles; and those in which the matrix unit works. */
  tileCycles = 0;
  cyclesAtPeak = 0;
  calls = 0;
  longest = 0;
  /** The kernel of the longest call. */
  kernel = null;
  /** The number of calls for each source op. */
  callers = new Map();

  get cycles() {
    return sum(Object.values(this.critical));
  }

  /** The share of all tiles' matrix peak that is used during these cycles, or null. */
  shareOfPeak(tiles) {
    if (this.cyclesAtPeak === 0) return null;
    return this.cyclesAtPeak / Math.max(this.cycles * tiles, this.tileCycles);
  }

  addCalls({ kernel, source, count, cycles, cyclesAtPeak }, weight, isCritical) {
    this.calls += count * weight;
    this.tileCycles += cycles * weight;
    this.cyclesAtPeak += cyclesAtPeak * weight;
    this.callers.set(source, (this.callers.get(source) ?? 0) + count * weight);
    if (isCritical) this.critical[kernel.doing] += cycles * weight;
    if (cycles / count <= this.longest) return;
    this.longest = cycles / count;
    this.kernel = kernel;
  }
}

class Accounts extends Map {
  of(key) {
    if (!this.has(key)) this.set(key, new Account());
    return this.get(key);
  }
}

export class Totals {
  call = new Account();
  /** By activity, the cycles of the average tile. They add up to the call too. */
  average = byActivity();
  sources = new Accounts();
  /** Only their matrix kernels count. */
  products = new Accounts();
  /** By name, and for each kernel apart. */
  kernels = new Accounts();
  variants = new Accounts();
  /** Supervisor instructions and patches on the slowest tiles, which no op is charged for. */
  unassigned = new Account();

  constructor(profile) {
    for (const round of profile.rounds) {
      for (let place = 0; place < profile.tiles.length; place++) {
        this.#addWork(profile, round, place);
      }
      if (round.phase) this.#addPhase(profile, round);
    }
  }

  #addWork(profile, round, place) {
    const { calls } = profile, { weight } = round;
    const isCritical = place === round.slowest, share = weight / profile.tiles.length;
    let inKernels = 0;
    profile.forEachCall(round, place, (call) => {
      const kernel = profile.kernels[calls.kernel[call]], cycles = calls.cycles[call];
      const step = calls.step[call], source = profile.sourceOf(step);
      if (kernel.doing === "overhead") return;
      const count = calls.count[call], cyclesAtPeak = calls.cyclesAtPeak[call];
      const group = { kernel, source, count, cycles, cyclesAtPeak };
      const add = (account) => account.addCalls(group, weight, isCritical);
      add(this.call);
      add(this.kernels.of(kernel.name));
      add(this.variants.of(kernel));
      const product = profile.steps[step]?.product;
      if (product && kernel.doing === "matrix") add(this.products.of(product));
      add(this.sources.of(source));
      this.average[kernel.doing] += cycles * share;
      inKernels += cycles;
    });
    // The last round has no barrier, and its slowest tile works to the end.
    const busy = isCritical ? round.work : round.arrivals[place];
    this.average.overhead += (busy - inKernels) * share;
    this.average.waiting += (round.work - busy) * share;
    if (!isCritical) return;
    this.call.critical.overhead += (busy - inKernels) * weight;
    this.unassigned.critical.overhead += (busy - inKernels) * weight;
  }

  #addPhase(profile, { phase, weight }) {
    for (
      const parts of [this.average, this.call.critical, this.sources.of(phase.source).critical]
    ) {
      parts.exchange += phase.horizon * weight;
      parts.overhead += profile.machine.phaseOverhead * weight;
    }
  }
}
