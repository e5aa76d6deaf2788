// What lies in the tiles' memories.

import { largest, range } from "common/numbers.js";

export const CONTENT = {
  parameter: { name: "Parameters", colour: "blue" },
  state: { name: "State", colour: "red" },
  temporary: { name: "Temporaries", colour: "sky" },
  host: { name: "Inputs and results", colour: "green" },
  rows: { name: "Exchange rows", colour: "orange" },
  code: { name: "Code and runtime", colour: "plum" },
};

/** By SegmentKind. Data segments are shown through their buffers. */
const SEGMENTS = [
  null,
  { name: "Runtime state", content: "code" },
  { name: "Kernels and routines", content: "code" },
  { name: "Supervisor program", content: "code" },
  { name: "Exchange rows and patch tables", content: "rows" },
  { name: "Work tables", content: "code" },
  { name: "Host program", content: "code" },
];

const contentOf = ({ role, stays }) => stays ? role : role ? "host" : "temporary";

/** Of one card. */
export class Memory {
  constructor(profile, card) {
    this.profile = profile;
    this.card = card;

    /** Bytes by logical tile. */
    const byTile = () => new Float64Array(profile.machine.tiles);
    this.use = {
      all: byTile(),
      code: byTile(),
      rows: byTile(),
      parameter: byTile(),
      state: byTile(),
      live: byTile(),
      spare: byTile(),
    };
    for (const tile of card.tiles) {
      for (const { content, size } of this.#segmentsOf(tile)) {
        this.use.all[tile] += size;
        if (content) this.use[content][tile] += size;
      }
    }
    for (const { role, getSizes } of card.bindings) {
      if (role in this.use) getSizes().forEach((size, tile) => this.use[role][tile] += size);
    }
    this.#findPeaks();
    const { all, code, rows, parameter, state, live } = this.use;
    this.use.spare = all.map((size, t) =>
      Math.max(size - code[t] - rows[t] - parameter[t] - state[t] - live[t], 0)
    );
  }

  #segmentsOf(tile) {
    const { column, places } = this.card,
      first = column("tile.firstSegment"),
      place = places[tile];
    return range(first[place + 1] - first[place]).map((offset) => {
      const [kind, address, size] = ["kind", "address", "size"]
        .map((name) => column(`segment.${name}`)[first[place] + offset]);
      return { ...SEGMENTS[kind], address, size };
    });
  }

  /** Finds the most that each tile holds at once in the buffers that do not stay. */
  #findPeaks() {
    const { card } = this, steps = this.profile.steps.length + 2;
    const changes = new Int32Array(this.profile.machine.tiles * steps);
    for (const buffer of card.buffers.filter(({ stays }) => !stays)) {
      card.forEachExtent(buffer, (firstTile, endTile, _, size) => {
        for (let tile = firstTile; tile < endTile; tile++) {
          changes[tile * steps + buffer.firstStep] += size;
          changes[tile * steps + buffer.lastStep + 1] -= size;
        }
      });
    }
    for (const tile of card.tiles) {
      let live = 0;
      const own = changes.subarray(tile * steps, (tile + 1) * steps);
      this.use.live[tile] = largest(own.map((change) => live += change));
    }
  }

  /** All that a tile holds, as {name, content, address, size}. Buffers have steps and a location. */
  blocksOf(tile) {
    const blocks = this.#segmentsOf(tile).filter((segment) => segment.content);
    for (const buffer of this.card.buffers) {
      this.card.forEachExtent(buffer, (firstTile, endTile, address, size) => {
        if (tile < firstTile || tile >= endTile) return;
        const name = buffer.label ?? this.profile.nameBuffer(buffer);
        blocks.push({ ...buffer, buffer, name, content: contentOf(buffer), address, size });
      });
    }
    return blocks;
  }
}
