// The plan: how matrix products and tensors are divided among the tiles.

import { card, fill, hint, make } from "common/dom.js";
import { bytes, counted, largest, percent } from "common/numbers.js";
import { numberColumn, table, textColumn } from "common/table.js";
import { ChipMap } from "profile/chip.js";

const dimensions = (extents) => extents.join(" × ") || "scalar";
const code = (text) => make("code", {}, text);

function listGrids(profile, totals, tabs) {
  const { grids } = profile.facts;
  const products = [...totals.steps].filter(([, account]) => account.cyclesAtPeak > 0)
    .sort(([a], [b]) => a - b);
  const rows = grids.map((grid, index) => {
    const [step, account] = products.length === grids.length ? products[index] : [-1, null];
    return { index, grid, account, source: profile.sourceOf(step) };
  });
  const columns = [
    numberColumn("No.", (row) => row.index),
    textColumn("Location", (row) => row.source.location, (row) => code(row.source.location)),
    textColumn("Uses", (row) => row.source.tensors ?? ""),
    textColumn("Grid", (row) => row.grid, (row) => code(row.grid)),
    textColumn("Kernel", (row) => row.account?.kernel.name ?? ""),
    numberColumn("Longest call", (row) => row.account?.longest ?? null),
    numberColumn("Kernel cycles", (row) => row.account?.cycles ?? null),
    numberColumn("Of peak", (row) => row.account?.shareOfPeak(profile.machine.tiles) ?? null, {
      format: percent,
      help: "While the kernel runs, without its exchanges",
    }),
  ];
  const onSelect = ({ source }) => tabs.open("timeline").showSource(source);
  return card("Grids of the matrix products", null, [
    hint(
      "A grid ",
      code("4x92x4/4x1"),
      " cuts a product into 4 parts by rows, 92 by columns and 4 along ",
      "the inner dimension, and spreads each sum over 4 × 1 tiles. ",
      code("tile-compile --grid"),
      " takes this form.",
    ),
    make("div", { id: "grids" }, table(columns, rows, { onSelect })),
  ]);
}

function describeReplicas({ replicas, spread }) {
  if (replicas === 1) return "on one tile";
  return spread ? `dealt over ${replicas} tiles` : `copied to ${replicas} tiles`;
}

function listLayouts(profile) {
  const chip = new ChipMap("layout-chip", profile), caption = make("div", { id: "layout" });
  const rows = profile.facts.bindings.map((binding, index) => {
    const sizes = profile.column(`binding.${index}`);
    return { ...binding, sizes, tiles: sizes.filter((size) => size > 0).length };
  });
  const select = ({ name, sizes, tiles }) => {
    const texts = profile.facts.buffers.filter((buffer) => buffer.name === name && buffer.layout);
    const show = (buffer) => make("p", {}, code(buffer.layout));
    fill(caption, make("h3", {}, `${name} is on ${counted(tiles, "tile")}`), texts.map(show));
    chip.show("On a tile", sizes);
  };
  const shape = (row) => `${row.members > 1 ? `${row.members} of ` : ""}${dimensions(row.shape)}`;
  const columns = [
    textColumn(
      "Tensor",
      (row) => row.name,
      (row) => [row.name, " ", make("span.muted", {}, row.role)],
    ),
    textColumn("Type", (row) => row.type),
    textColumn("Shape", shape),
    textColumn("Shards", (row) => dimensions(row.grid)),
    textColumn("Largest shard", (row) => dimensions(row.shard)),
    textColumn("Each shard is", describeReplicas),
    textColumn("Order", (row) => row.order + (row.transposed ? ", transposed" : "")),
    numberColumn("Tiles", (row) => row.tiles),
    numberColumn("Most on a tile", (row) => largest(row.sizes), { format: bytes }),
  ];
  if (rows.length) select(rows[0]);
  return card("Layouts of inputs, parameters and results", null, [
    hint("A tensor is cut into a grid of shards. Select one to see where on the chip it lies."),
    rows.length > 0 && make("div.columns", {}, chip.element, caption),
    make("div.scrolling", { id: "layouts" }, table(columns, rows, { onSelect: select })),
  ]);
}

export function buildPlan(profile, totals, tabs) {
  const hasGrids = profile.facts.grids.length > 0;
  return { content: [hasGrids && listGrids(profile, totals, tabs), listLayouts(profile)] };
}
