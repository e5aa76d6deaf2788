// How each tensor is divided among the tiles.

import { card, choices, code, fill, hint, make } from "common/dom.js";
import { bytes, counted, largest } from "common/numbers.js";
import { numberColumn, table, textColumn } from "common/table.js";
import { ChipMap } from "profile/chip.js";
import { readLayout } from "profile/layout-text.js";

const dimensions = (extents) => extents.join(" × ") || "scalar";

function describeReplicas({ replicas, spread }) {
  if (replicas === 1) return "on one tile";
  return spread ? `dealt over ${replicas} tiles` : `copied to ${replicas} tiles`;
}

/** A tensor has a row for each of its uses, such as the parts of a product that was split. */
function listBindings(card) {
  const uses = new Map();
  const numbers = card.bindings.map(({ name }) => {
    uses.set(name, (uses.get(name) ?? 0) + 1);
    return uses.get(name);
  });
  return card.bindings.map((binding, at) => {
    const role = binding.isSplat ? "constant" : binding.role, count = uses.get(binding.name);
    return {
      ...binding,
      name: binding.label,
      remark: count > 1 ? `${role}, use ${numbers[at]} of ${count}` : role,
      getTexts: () =>
        card.buffers.filter(({ name }) => name === binding.name).map(({ layout }) => layout),
    };
  });
}

const listIntermediates = (card, profile) =>
  card.buffers.flatMap((buffer) => {
    const layout = !buffer.role && readLayout(buffer.layout);
    if (!layout) return [];
    return {
      ...layout,
      name: profile.nameBuffer(buffer),
      remark: buffer.location,
      getSizes: () => card.sizesOf(buffer),
      getTexts: () => [buffer.layout],
    };
  });

function measure(row, card) {
  const sizes = row.getSizes();
  return { ...row, card, tiles: sizes.filter((size) => size > 0).length, most: largest(sizes) };
}

export function listLayouts(profile) {
  const chip = new ChipMap("layout-chip", profile), caption = make("div", { id: "layout" });
  const map = make("div.columns", {}, chip.element, caption);
  const holder = make("div.scrolling", { id: "layouts" });
  const select = ({ name, tiles, getSizes, getTexts }) => {
    const texts = [...new Set(getTexts())].map((text) => make("p", {}, code(text)));
    fill(caption, make("h3", {}, `${name} is on ${counted(tiles, "tile")}`), texts);
    chip.show("On a tile", getSizes());
  };
  const showName = (row) => [row.name, " ", make("span.muted", {}, row.remark)];
  const shape = (row) => `${row.members > 1 ? `${row.members} of ` : ""}${dimensions(row.shape)}`;
  const columns = [
    textColumn("Tensor", (row) => row.name, showName),
    profile.cards.length > 1 && textColumn("Card", (row) => row.card.name),
    textColumn("Type", (row) => row.type.replace(/^f8.*/, "f8")),
    textColumn("Shape", shape),
    textColumn("Shards", (row) => dimensions(row.grid)),
    textColumn("Largest shard", (row) => dimensions(row.shard)),
    textColumn("Each shard is", describeReplicas),
    textColumn("Order", (row) => row.order + (row.transposed ? ", transposed" : "")),
    numberColumn("Tiles", (row) => row.tiles),
    numberColumn("Most on a tile", (row) => row.most, { format: bytes }),
  ].filter(Boolean);

  const lists = {
    "Inputs, parameters and results": listBindings,
    Intermediates: listIntermediates,
  };
  const switcher = choices(Object.keys(lists), (name) => {
    const rows = profile.cards.flatMap((card) =>
      lists[name](card, profile).map((row) => measure(row, card))
    );
    map.hidden = rows.length === 0;
    if (map.hidden) return fill(holder, hint("The package lists none for this call."));
    select(rows[0]);
    fill(holder, table(columns, rows, { onSelect: select, selected: rows[0] }));
  });
  return card("Layouts of the tensors", switcher, [
    hint("A tensor is cut into a grid of shards. Select one to see where on the chip it lies."),
    map,
    holder,
  ]);
}
