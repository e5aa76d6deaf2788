// How each matrix product is divided among the tiles, and how fast it then runs.

import { card, code, hint, make } from "common/dom.js";
import { percent } from "common/numbers.js";
import { numberColumn, table, textColumn } from "common/table.js";
import { listTensors } from "profile/model.js";

/** Says that a product was cut into parts, which "A;B" gives a grid each. */
function showGrid(grid) {
  const parts = grid.split(";");
  if (parts.length === 1) return code(grid);
  const text = new Set(parts).size === 1 ? parts[0] : grid;
  return [code(text), " ", make("span.muted", {}, `in ${parts.length} parts`)];
}

export function listGrids(profile, totals, tabs) {
  const rows = profile.products.map((product) => ({
    ...product,
    account: totals.products.get(product),
    locations: [...new Set(product.steps.map((step) => step.location))],
  }));
  const describeKernel = ({ account, steps }) =>
    account?.kernel.name ?? (steps.length ? "not run in this call" : "");
  const showLocations = (row) => row.locations.map((text) => make("code.line", {}, text));
  const columns = [
    textColumn("No.", (row) => row.numbers.join(", ")),
    profile.cards.length > 1 &&
    textColumn("Card", (row) => profile.cardOf(row.steps[0])?.name ?? ""),
    textColumn("Location", (row) => row.locations.join(), showLocations),
    textColumn(
      "Uses",
      (row) => listTensors(row.steps) || (row.steps.length ? "intermediates" : ""),
    ),
    textColumn("Grid", (row) => row.grid, (row) => showGrid(row.grid)),
    textColumn("Kernel", describeKernel),
    numberColumn("Longest call", (row) => row.account?.longest ?? null),
    numberColumn("Kernel cycles", (row) => row.account?.cycles ?? null, {
      help: "What its matrix kernels add to the call",
    }),
    numberColumn("Of peak", (row) => row.account?.shareOfPeak(profile.machine.tiles) ?? null, {
      format: percent,
      help: "While the kernel runs, without its exchanges",
    }),
  ].filter(Boolean);
  const onSelect = ({ account, steps }) =>
    account && tabs.open("timeline").showSource(steps[0].source);
  return card("Grids of the matrix products", null, [
    hint(
      ["A grid ", code("4x92x4/4x1"), " cuts a product into 4 parts by rows, 92 by columns and 4 "],
      "along the inner dimension, and spreads each sum over 4 × 1 tiles. ",
      [code("tile-compile --grid"), " takes this form. Products that run as one share a row."],
    ),
    rows.every((row) => row.steps.length === 0) &&
    hint("This package does not say which kernels run each grid. Compile it again to see that."),
    make("div", { id: "grids" }, table(columns, rows, { onSelect })),
  ]);
}
