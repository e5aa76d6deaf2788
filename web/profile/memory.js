// Memory: across the chip, and on one tile over time.

import {
  card,
  choices,
  code,
  factList,
  figures,
  fill,
  hint,
  labelled,
  legend,
  make,
  NumberBox,
  swatch,
} from "common/dom.js";
import { bytes, largest, percent, sum, ticks, whole } from "common/numbers.js";
import { Surface } from "common/surface.js";
import { numberColumn, table, textColumn } from "common/table.js";
import { explainOnHover } from "common/tooltip.js";
import { ChipMap } from "profile/chip.js";
import { CONTENT, Memory } from "profile/memory-model.js";
import { timeAxis } from "profile/timeline.js";

const MEASURES = {
  "All": "all",
  "Parameters": "parameter",
  "Other buffers at their peak": "live",
  "Exchange rows": "rows",
};

const hex = (address) => `0x${address.toString(16).toUpperCase()}`;

/** One tile's addresses against time. */
class AddressMap {
  blocks = [];

  constructor(profile) {
    this.profile = profile;
    this.times = profile.findStepTimes();
    this.axis = timeAxis(profile.findRepeats());
    this.surface = new Surface(
      "address-map",
      "A tile's memory over time",
      "480px",
      () => this.#paint(),
    );
    explainOnHover(this.surface.canvas, (x, y) => this.#describe(x, y));
  }

  get #frame() {
    return { left: 78, top: 8, right: this.surface.width - 1, bottom: this.surface.height - 36 };
  }

  #yOf(address) {
    const { top, bottom } = this.#frame, { sramBegin, sramEnd } = this.profile.machine;
    return bottom - (address - sramBegin) / (sramEnd - sramBegin) * (bottom - top);
  }

  /** Where a block is drawn, as [x, y, width, height]. */
  #place({ content, address, size, firstStep, lastStep }) {
    const { left, right } = this.#frame, { length } = this.profile;
    const stays = content !== "temporary" && content !== "host";
    const [from, to] = stays
      ? [0, length]
      : [this.times[firstStep], this.times[lastStep + 1] ?? length];
    const scale = (right - left) / length, y = this.#yOf(address + size);
    return [
      left + from * scale,
      y,
      Math.max((to - from) * scale, 1),
      Math.max(this.#yOf(address) - y, 0.6),
    ];
  }

  #describe(x, y) {
    const block = this.blocks.findLast((block) => {
      const [left, top, width, height] = this.#place(block);
      return x >= left - 1 && x <= left + width + 1 && y >= top - 0.5 && y <= top + height + 0.5;
    });
    return block &&
      [block.name, `${bytes(block.size)} at ${hex(block.address)}`, block.location];
  }

  #paint() {
    const { surface } = this, frame = this.#frame;
    const { sramBegin, interleavedBegin, sramEnd } = this.profile.machine;
    surface.box("page", frame.left, frame.top, frame.right - frame.left, frame.bottom - frame.top);
    for (const block of this.blocks) {
      const [x, y, width, height] = this.#place(block);
      const trim = (length) => length > 3 ? length - 0.7 : length;
      surface.box(CONTENT[block.content].colour, x, y, trim(width), trim(height));
    }
    const PAGE = 0x10000, boundary = this.#yOf(interleavedBegin);
    surface.sideLabel(frame, "address");
    surface.bottomAxis(frame, 0, this.profile.length, this.axis);
    surface.context.font = "11px ui-monospace, monospace";
    for (const page of ticks(sramBegin / PAGE, sramEnd / PAGE, 12)) {
      surface.text(hex(page * PAGE), frame.left - 6, this.#yOf(page * PAGE), { align: "right" });
    }
    surface.line("text", [[frame.left, boundary], [frame.right, boundary]], { dash: [4, 3] });
  }
}

/** A table of a tile's blocks, in which the members of a buffer count as one. */
function listBlocks(blocks) {
  const merged = new Map();
  for (const block of blocks) {
    const key = block.buffer ?? block.name, known = merged.get(key);
    if (known) known.size += block.size;
    else merged.set(key, { ...block });
  }
  const columns = [
    textColumn(
      "Content",
      (block) => block.name,
      (block) => [swatch(CONTENT[block.content].colour), block.name],
    ),
    textColumn(
      "Location",
      (block) => block.location ?? "",
      (block) => code(block.location),
    ),
    numberColumn("First address", (block) => block.address, { format: hex }),
    numberColumn("Bytes", (block) => block.size),
  ];
  return table(columns, [...merged.values()], { sortBy: "Bytes" });
}

function describeUse(use, tile, capacity) {
  const part = (
    { name, colour },
    sizes,
    more = "",
  ) => [[swatch(colour), name, more], bytes(sizes[tile])];
  return factList(
    ["In use", `${whole(use.all[tile])} bytes, ${percent(use.all[tile] / capacity)} of the tile`],
    part(CONTENT.parameter, use.parameter),
    use.state[tile] > 0 && part(CONTENT.state, use.state),
    part({ ...CONTENT.temporary, name: "Other buffers" }, use.live, ", at their peak"),
    part(CONTENT.rows, use.rows),
    part(CONTENT.code, use.code),
    part({ name: "Used only at other times", colour: "grey" }, use.spare),
  );
}

function headline({ machine }, { card: { tiles }, use }, fullest) {
  const capacity = machine.sramEnd - machine.sramBegin, mean = sum(use.all) / tiles.length;
  const share = (size) => `${percent(size / capacity)} of ${bytes(capacity)}`;
  return make(
    "div.card",
    { id: "memory-totals" },
    figures(
      ["Fullest tile", bytes(use.all[fullest]), `tile ${fullest}: ${share(use.all[fullest])}`],
      ["Average tile", bytes(mean), share(mean)],
      ["Parameters", bytes(sum(use.parameter)), "on the whole card"],
      sum(use.state) > 0 && ["State", bytes(sum(use.state)), "on the whole card"],
      ["Exchange rows", bytes(largest(use.rows)), "on the tile with most"],
    ),
  );
}

function showMemory(profile, memory) {
  const { use } = memory, { machine } = profile;
  const map = new AddressMap(profile), chip = new ChipMap("memory-chip", profile, select);
  const details = make("div", { id: "tile-use" }), list = make("div", { id: "tile-blocks" });
  const box = new NumberBox("tile", select);

  function select(tile) {
    const isUsed = memory.card.places[tile] >= 0;
    box.show(tile, machine.tiles - 1);
    map.blocks = isUsed ? memory.blocksOf(tile) : [];
    map.surface.redraw();
    chip.mark(tile);
    fill(
      details,
      make("h3", {}, `Tile ${tile}`),
      isUsed
        ? describeUse(use, tile, machine.sramEnd - machine.sramBegin)
        : hint("The program does not use it."),
    );
    fill(list, listBlocks(map.blocks));
  }

  const fullest = use.all.indexOf(largest(use.all));
  select(fullest);
  const measures = choices(
    Object.keys(MEASURES),
    (name) => chip.show("On a tile", use[MEASURES[name]]),
  );
  return [
    headline(profile, memory, fullest),
    make("div.columns", {}, [
      card("Across the chip", null, [
        hint("Each square is a tile, in physical order. Click one to look inside it."),
        make("p", {}, measures),
        chip.element,
        details,
      ]),
      card("One tile over time", labelled("Tile", box.input), [
        hint("Each box is a buffer while it is live. Memory above the dashed line is interleaved."),
        map.surface.canvas,
        legend(
          Object.values(CONTENT).filter((entry) => entry !== CONTENT.state || sum(use.state) > 0),
        ),
      ]),
    ]),
    card("What the tile holds", null, list),
  ];
}

export function buildMemory(profile) {
  const holder = make("div.stack"), names = profile.cards.map(({ name }) => name);
  const switcher = choices(names, (name) => {
    const memory = new Memory(profile, profile.cards[names.indexOf(name)]);
    fill(holder, showMemory(profile, memory));
  });
  return { content: [names.length > 1 && make("div.card", { id: "cards" }, switcher), holder] };
}
