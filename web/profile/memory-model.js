// What lies in the tiles' memories.

import { largest, range } from "common/numbers.js";

export const CONTENT = {
  parameter: { name: "Parameters", colour: "blue" },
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

export class Memory {
  constructor(profile) {
    this.profile = profile;
    const { bindings, buffers } = profile.facts, lastStep = Math.max(profile.steps.length - 1, 0);
    const roles = new Map(bindings.map(({ name, role }) => [name, role]));
    this.buffers = buffers.map((buffer) => {
      const role = buffer.layout && roles.get(buffer.name);
      const content = !role ? "temporary" : role === "parameter" ? "parameter" : "host";
      const [from, to] = [buffer.firstStep, buffer.lastStep].map((step) =>
        Math.min(step, lastStep)
      );
      return { ...buffer, content, firstStep: from, lastStep: to };
    });

    /** Bytes by logical tile. */
    const byTile = () => new Float64Array(profile.machine.tiles);
    this.use = {
      all: byTile(),
      code: byTile(),
      rows: byTile(),
      parameter: byTile(),
      live: byTile(),
      spare: byTile(),
    };
    for (const tile of profile.tiles) {
      for (const { content, size } of this.#segmentsOf(tile)) {
        this.use.all[tile] += size;
        if (content) this.use[content][tile] += size;
      }
    }
    bindings.forEach(({ role }, index) => {
      if (role !== "parameter") return;
      profile.column(`binding.${index}`).forEach((size, tile) => this.use.parameter[tile] += size);
    });
    this.#findPeaks();
    const { all, code, rows, parameter, live } = this.use;
    this.use.spare = all.map((size, t) =>
      Math.max(size - code[t] - rows[t] - parameter[t] - live[t], 0)
    );
  }

  #segmentsOf(tile) {
    const { column, places } = this.profile,
      first = column("tile.firstSegment"),
      place = places[tile];
    return range(first[place + 1] - first[place]).map((offset) => {
      const [kind, address, size] = ["kind", "address", "size"]
        .map((name) => column(`segment.${name}`)[first[place] + offset]);
      return { ...SEGMENTS[kind], address, size };
    });
  }

  /** Calls `visit(buffer, firstTile, endTile, address, size)`. */
  #forEachExtent(visit) {
    const { column, machine } = this.profile, first = column("buffer.firstExtent");
    const [tiles, counts, addresses, sizes] = ["firstTile", "tiles", "address", "size"]
      .map((name) => column(`extent.${name}`));
    this.buffers.forEach((buffer, index) => {
      for (let i = first[index]; i < first[index + 1]; i++) {
        visit(
          buffer,
          tiles[i],
          Math.min(tiles[i] + counts[i], machine.tiles),
          addresses[i],
          sizes[i],
        );
      }
    });
  }

  /** Finds the most that each tile holds at once in buffers other than parameters. */
  #findPeaks() {
    const steps = this.profile.steps.length + 2;
    const changes = new Int32Array(this.profile.machine.tiles * steps);
    this.#forEachExtent(({ content, firstStep, lastStep }, firstTile, endTile, _, size) => {
      for (let tile = firstTile; content !== "parameter" && tile < endTile; tile++) {
        changes[tile * steps + firstStep] += size;
        changes[tile * steps + lastStep + 1] -= size;
      }
    });
    for (const tile of this.profile.tiles) {
      let live = 0;
      const own = changes.subarray(tile * steps, (tile + 1) * steps);
      this.use.live[tile] = largest(own.map((change) => live += change));
    }
  }

  /** All that a tile holds, as {name, content, address, size}. Buffers have steps and a location. */
  blocksOf(tile) {
    const blocks = this.#segmentsOf(tile).filter((segment) => segment.content);
    this.#forEachExtent((buffer, firstTile, endTile, address, size) => {
      if (firstTile <= tile && tile < endTile) blocks.push({ ...buffer, buffer, address, size });
    });
    return blocks;
  }
}
