// What has changed since a baseline. Both sides are Summary objects of lib/Profile.

import { card, choices, figures, fill, hint, legend, make } from "common/dom.js";
import { counted, largest, percent, signed, whole } from "common/numbers.js";
import { numberColumn, table, textColumn } from "common/table.js";

const GROUPS = {
  "By kernel and phase": "work",
  "By op": "operations",
  "By activity": "kinds",
};
const MEMORY = new Map([
  ["memory_bytes", "Memory of the fullest tile"],
  ["code_bytes", "Most code on a tile"],
  ["exchange_bytes", "Most exchange rows on a tile"],
  ["parameter_bytes", "Parameters on the card"],
]);
const FASTER = { name: "Fewer cycles now", colour: "blue" };
const SLOWER = { name: "More cycles now", colour: "red" };

/** Joins two lists of [name, value] into rows, with null where a side lacks the name. */
function join(before, after) {
  const old = new Map(before), now = new Map(after);
  const names = new Set([...old.keys(), ...now.keys()]);
  return [...names].map((name) => ({
    name,
    before: old.get(name) ?? null,
    after: now.get(name) ?? null,
  }));
}

function changeBar(change, scale) {
  const width = 50 * Math.abs(change) / scale, { colour } = change < 0 ? FASTER : SLOWER;
  const left = change < 0 ? 50 - width : 50;
  const style = `margin-left: ${left}%; width: ${width}%; background: var(--${colour})`;
  return make("div.bar.centred", {}, make("span", { style }));
}

function listChanges({ before, after }, group) {
  const rows = join(before[group], after[group]).map((row) => ({
    ...row,
    change: row.after - row.before,
  }));
  rows.sort((a, b) => Math.abs(b.change) - Math.abs(a.change));
  const scale = Math.max(largest(rows.map((row) => Math.abs(row.change))), 1);
  return table([
    textColumn("Name", (row) => row.name || "unnamed"),
    numberColumn("Baseline", (row) => row.before),
    numberColumn("This run", (row) => row.after),
    numberColumn("Change", (row) => row.change, { format: signed }),
    textColumn(
      "Size of change",
      (row) => -Math.abs(row.change),
      (row) => changeBar(row.change, scale),
    ),
  ], rows);
}

function listFacts({ before, after }) {
  const rows = join(before.facts, after.facts).filter((row) => row.before !== row.after);
  const show = (side) => (row) =>
    row[side] === null ? "–" : MEMORY.has(row.name) ? `${whole(row[side])} bytes` : row[side];
  const columns = [
    textColumn("What", (row) => MEMORY.get(row.name) ?? row.name),
    textColumn("Baseline", show("before")),
    textColumn("This run", show("after")),
  ];
  return rows.length ? table(columns, rows) : hint("Grids and memory are the same.");
}

export function buildChanges(comparison) {
  const { before, after } = comparison, change = after.cycles - before.cycles;
  const verdict = change === 0 || before.cycles === 0
    ? "cycles"
    : `cycles, ${percent(Math.abs(change) / before.cycles)} ${change < 0 ? "fewer" : "more"}`;
  const isSimulated = new Map(before.facts).get("target") === "ipu21-sim";
  const holder = make("div", { id: "differences" });
  const groups = choices(
    Object.keys(GROUPS),
    (name) => fill(holder, listChanges(comparison, GROUPS[name])),
  );
  const content = [
    make(
      "div.card",
      { id: "change-totals" },
      figures(
        [
          "Baseline",
          whole(before.cycles),
          `${isSimulated ? "simulated " : ""}cycles in ${before.title}`,
        ],
        ["This run", whole(after.cycles), `simulated cycles on ${counted(after.tiles, "tile")}`],
        ["Change", signed(change), verdict],
      ),
    ),
    card("What changed", groups, [
      hint(
        "Cycles of the critical path, so the rows add up to the change. They are matched by name. ",
        "Exchange here includes entering and leaving each phase.",
      ),
      legend([FASTER, SLOWER]),
      holder,
    ]),
    isSimulated &&
    card("Changes of plan and memory", null, make("div", { id: "facts" }, listFacts(comparison))),
  ];
  return { content };
}
