// The run that lib/Viewer read.
//
// Cuts and observers have columns of their own, such as cut.3.loads. Columns named life.* are the
// catalogue, with a *row* for each identity that is on a cut or is next of kin to one. Those named
// sweep.* are the statistics.

import { lowerBound, signed, sum } from "common/numbers.js";
import { pointAt } from "viewer/geometry.js";
import { CHARGES, CLASSES, kindOfCharge } from "viewer/kinds.js";

export const TIER = { screen: 0, internal: 1 };
export const PORTS = 12;
const RADIANS_PER_STEP = Math.PI / 32768;

export class Run {
  constructor({ facts, column }) {
    this.facts = facts;
    this.column = column;
    this.level = facts.level;
    this.config = facts.run.config;
    /** Under the closed-loop law a defect has a charge in place of a class. */
    this.hasCharges = this.config.twists === true;
    this.kinds = this.hasCharges ? CHARGES : CLASSES;
    this.isTracked = this.config.track !== false;
    this.cuts = facts.cuts.map((cut, index) => {
      const isEnd = index === facts.cuts.length - 1;
      const name = isEnd ? "End of the run" : `Cut ${cut.number}, at depth ${cut.depth}`;
      const counts = facts.defectCounts[index].map((pairs) => this.#countKinds(pairs));
      return { ...cut, index, name, counts };
    });
  }

  /** The kind of a class or a charge. */
  #kindOf(number) {
    return this.hasCharges ? kindOfCharge(number) : CLASSES[number - 1];
  }

  /** In the order of `kinds`, from pairs of a class or a charge and its count. */
  #countKinds(pairs) {
    return this.kinds.map((kind) =>
      sum(pairs.filter(([number]) => this.#kindOf(number) === kind).map(([, count]) => count))
    );
  }

  /** The mean load of a port in each cell of `level`, which is at most `facts.mapLevel`. */
  loadsOn(cut, level) {
    const sums = this.column(`cut.${cut.index}.loads`), shift = 2 * (this.facts.mapLevel - level);
    const means = new Float32Array(sums.length >> shift);
    const ports = PORTS * 4 ** (this.level - level);
    for (let cell = 0; cell < sums.length; cell++) means[cell >> shift] += sums[cell];
    return means.map((total) => total / ports);
  }

  #pointOf(prefix, index) {
    const angle = (name) => this.column(`${prefix}.${name}`)[index] * RADIANS_PER_STEP;
    return pointAt(angle("longitude"), angle("latitude"));
  }

  /** The defects of a tier on a cut: their `rows`, `kinds`, and `points` as triples. */
  defectsOn(cut, tier) {
    const [all, longitudes, latitudes] = ["rows", "longitude", "latitude"]
      .map((name) => this.column(`cut.${cut.index}.${name}`));
    if (all.length === 0) return { rows: [], kinds: [], points: [] };
    const tiers = this.column("life.tier"), numbers = this.column("life.cls");
    const rows = [], kinds = [], points = [];
    all.forEach((row, index) => {
      // The catalogue has 1 for the screen.
      if ((tiers[row] === 1) !== (tier === TIER.screen)) return;
      rows.push(row);
      kinds.push(this.#kindOf(toSigned(numbers[row])));
      points.push(
        ...pointAt(longitudes[index] * RADIANS_PER_STEP, latitudes[index] * RADIANS_PER_STEP),
      );
    });
    return { rows, kinds, points };
  }

  /** The row of an identity, or -1 if the page does not have it. */
  rowOf(id) {
    if (this.facts.identities === 0) return -1;
    const ids = this.column("life.id"), row = lowerBound(ids, id);
    return ids[row] === id ? row : -1;
  }

  lifeOf(row) {
    const get = (name) => this.column(`life.${name}`)[row], id = get("id");
    const number = toSigned(get("cls"));
    // Kin are stored as differences from the identity, and 0 is none.
    const kin = (...names) =>
      names.map(get).filter((offset) => offset !== 0).map((offset) => id + offset);
    return {
      id,
      kind: this.#kindOf(number),
      kindName: this.hasCharges ? `charge ${signed(number)}` : `class ${number}`,
      tier: get("tier") === 1 ? TIER.screen : TIER.internal,
      birth: { sweep: get("birth_sweep"), depth: get("birth_depth") },
      death: { sweep: get("death_sweep"), depth: get("death_depth") },
      cause: get("cause"),
      hops: get("hops"),
      partners: kin("partner"),
      parents: kin("parent1", "parent2"),
      children: kin("child1", "child2"),
    };
  }

  birthplaceOf(row) {
    return this.facts.hasBirthplaces ? this.#pointOf("life.birth", row) : null;
  }

  /** The cuts that a defect is on, as {cut, point}. */
  trailOf(row) {
    return this.cuts.flatMap((cut) => {
      const rows = this.column(`cut.${cut.index}.rows`), index = lowerBound(rows, row);
      return rows[index] === row ? [{ cut, point: this.#pointOf(`cut.${cut.index}`, index) }] : [];
    });
  }
}

const toSigned = (byte) => byte << 24 >> 24;
