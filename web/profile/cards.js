// What one card of the call holds, as lib/Profile/PageMemory.cpp recorded it.

/** The roles of what is on the card before a call and after it. */
const RESIDENT = new Set(["parameter", "state"]);

export class Card {
  /** Its steps are those of `profile` from `firstStep` on. */
  constructor(profile, { number, firstStep, bindings, buffers }, index) {
    this.name = `Card ${number}`;
    this.firstStep = firstStep;
    this.column = (name) => profile.column(`card.${index}.${name}`);
    this.tileCount = profile.machine.tiles;
    const { tiles, places } = profile.placeTiles(this.column("tile.physical"));
    this.tiles = tiles;
    this.places = places;
    this.bindings = bindings.map((binding, at) => ({
      ...binding,
      getSizes: () => this.column(`binding.${at}`),
    }));

    const byName = new Map(bindings.map((binding) => [binding.name, binding]));
    const toCall = (step) => Math.min(firstStep + step, Math.max(profile.steps.length - 1, 0));
    /** Without those of the entry points and branches that the call does not run. */
    this.buffers = buffers.map((buffer, at) => {
      const { role, label } = byName.get(buffer.name) ?? {}, stays = RESIDENT.has(role);
      const steps = { firstStep: toCall(buffer.firstStep), lastStep: toCall(buffer.lastStep) };
      return { ...buffer, ...steps, at, role, label, stays };
    }).filter((buffer) => buffer.stays || profile.runsAnyStep(buffer.firstStep, buffer.lastStep));
  }

  /** Calls `visit(firstTile, endTile, address, size)`. */
  forEachExtent({ at }, visit) {
    const first = this.column("buffer.firstExtent");
    const [tiles, counts, addresses, sizes] = ["firstTile", "tiles", "address", "size"]
      .map((name) => this.column(`extent.${name}`));
    for (let i = first[at]; i < first[at + 1]; i++) {
      visit(tiles[i], Math.min(tiles[i] + counts[i], this.tileCount), addresses[i], sizes[i]);
    }
  }

  /** A buffer's bytes, by logical tile. */
  sizesOf(buffer) {
    const sizes = new Int32Array(this.tileCount);
    this.forEachExtent(buffer, (firstTile, endTile, _, size) => {
      for (let tile = firstTile; tile < endTile; tile++) sizes[tile] += size;
    });
    return sizes;
  }
}
