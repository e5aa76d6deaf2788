// The first screen: where the cycles go.

import { card, choices, code, figures, fill, hint, legend, make, swatch } from "common/dom.js";
import { bytes, counted, largest, percent, sum, whole } from "common/numbers.js";
import { numberColumn, table, textColumn } from "common/table.js";
import { explainOnHover } from "common/tooltip.js";
import { fileOf, groupByPlace, lineOf } from "profile/locations.js";
import { DOING } from "profile/model.js";

const computeOf = (parts) => parts.matrix + parts.arithmetic + parts.moving;

/** A bar of cycles by activity, whose full width stands for `scale`. */
function bar(parts, scale, withLabels = false) {
  const segments = Object.entries(parts).filter(([, cycles]) => cycles > 0).map(([key, cycles]) => {
    const { name, colour } = DOING[key], share = cycles / scale;
    const style = `width: ${100 * share}%; background: var(--${colour})`;
    const segment = make(`span.${key}`, { style }, withLabels && share > 0.045 && percent(share));
    explainOnHover(segment, () => [name, `${whole(cycles)} cycles`]);
    return segment;
  });
  return make("div.bar", {}, segments);
}

function headline({ facts, report, machine, tiles, phases }, { average, call }) {
  const part = (name, colours, cycles, meaning) => [
    [colours.map(swatch), name],
    percent(cycles / report.cycles),
    `${whole(cycles)} cycles ${meaning}`,
  ];
  const microseconds = 1e6 * report.cycles / machine.hertz;
  const time = microseconds < 1000
    ? `${microseconds.toFixed(1)} µs`
    : `${(microseconds / 1000).toFixed(2)} ms`;
  const peak = call.shareOfPeak(machine.tiles);
  const saving = sum(phases.map((phase) => phase.mostSaved));
  const remarks = [
    facts.assumesTrips &&
    "The call had no data, so each loop that depends on data is timed for one trip.",
    peak !== null && `The call uses ${percent(peak)} of the card's matrix peak.`,
    `The fullest tile holds ${bytes(report.memory_bytes)} of ` +
    `${bytes(machine.sramEnd - machine.sramBegin)}.`,
    phases.length > 0 &&
    `Better schedules of the same messages could save at most ${percent(saving / report.cycles)}.`,
    report.unmeasured_cycles > 0 &&
    `${percent(report.unmeasured_cycles / report.cycles)} of the cycles are in kernels with an ` +
      "inferred instruction.",
  ];
  return make("div.card", { id: "totals" }, [
    figures(
      [
        "Simulated cycles",
        whole(report.cycles),
        `${time} at ${machine.hertz / 1e9} GHz`,
      ],
      part("Compute", ["blue", "sky", "green"], computeOf(average), "in kernels"),
      part("Exchange", ["orange"], average.exchange, "moving data"),
      part("Waiting", ["grey"], average.waiting, "for slower tiles"),
      part("Overhead", ["plum"], average.overhead, "of control"),
    ),
    make("div.bars", {}, [
      make(
        "span.muted",
        { title: `The mean over ${counted(tiles.length, "tile")}` },
        "Average tile",
      ),
      bar(average, report.cycles, true),
      make("span.muted", { title: "The slowest tile between each two barriers" }, "Critical path"),
      bar(call.critical, report.cycles, true),
    ]),
    legend(Object.values(DOING)),
    make("div.muted", {}, remarks.filter(Boolean).join(" ")),
  ]);
}

/** The columns that say how much of the call the `cycles` and `critical` of each row are. */
function costColumns(profile, rows) {
  const most = largest(rows.map((row) => row.cycles));
  return [
    numberColumn("Cycles", (row) => row.cycles, { help: "What it adds to the whole call" }),
    numberColumn("Share", (row) => row.cycles / profile.report.cycles, { format: percent }),
    textColumn("Spent on", (row) => -row.cycles, (row) => bar(row.critical, most)),
  ];
}

const peakColumn = (profile) =>
  numberColumn("Of peak", (row) => row.account.shareOfPeak(profile.machine.tiles), {
    format: percent,
    help: "Instructions of the matrix unit, against one on every tile in each of these cycles",
  });

const locationColumn = () =>
  textColumn(
    "Location",
    (row) => row.source.location,
    (row) => code(row.source.location),
  );

const rowOf = (account, more) => ({
  account,
  cycles: account.cycles,
  critical: account.critical,
  ...more,
});

function bySource(profile, totals, tabs) {
  const rows = [...totals.sources].map(([source, account]) => rowOf(account, { source }));
  rows.push(rowOf(totals.unassigned, { source: { name: "supervisor code", location: "" } }));
  const describe = (
    { source },
  ) => [source.name, " ", make("span.muted", {}, source.tensors)];
  const columns = [
    textColumn("Op", (row) => row.source.name, describe),
    locationColumn(),
    ...costColumns(profile, rows),
    numberColumn("Compute", (row) => computeOf(row.critical)),
    numberColumn("Exchange", (row) => row.critical.exchange),
    peakColumn(profile),
  ];
  const onSelect = ({ source }) => tabs.open("timeline").showSource(source);
  return [
    hint(
      "The critical path follows the slowest tile from one exchange to the next. These are its cycles, ",
      "over all iterations. Select an op to see it on the timeline.",
    ),
    table(columns, rows, { sortBy: "Cycles", onSelect }),
  ];
}

function byKernel(profile, totals, tabs) {
  const rows = [...totals.kernels].map(([name, account]) => rowOf(account, { name }));
  const columns = [
    textColumn("Kernel", (row) => row.name),
    ...costColumns(profile, rows),
    numberColumn("Average tile", (row) => row.account.tileCycles / profile.tiles.length),
    numberColumn("Calls", (row) => row.account.calls, { help: "On all tiles" }),
    numberColumn("Longest call", (row) => row.account.longest),
    peakColumn(profile),
  ];
  const onSelect = ({ name }) => tabs.open("kernels").showKernel(name);
  return [
    hint(
      "Where the average tile spends far less than the critical path, the work is uneven. ",
      "Select a kernel to see its source lines and its listing.",
    ),
    table(columns, rows, { sortBy: "Cycles", onSelect }),
  ];
}

const listPhases = (profile) =>
  profile.phases.map((phase) => {
    const exchange = phase.horizon * phase.executions;
    const overhead = profile.machine.phaseOverhead * phase.executions;
    return { ...phase, cycles: exchange + overhead, critical: { exchange, overhead } };
  });

function byWork(profile, totals, tabs) {
  const rows = [
    ...[...totals.kernels].map(([name, account]) => rowOf(account, { name, kind: "kernel" })),
    ...listPhases(profile).map((row) => ({ ...row, kind: `phase ${row.index}` })),
    rowOf(totals.unassigned, { name: "supervisor code", kind: "" }),
  ];
  const columns = [
    textColumn("Work", (row) => row.name),
    textColumn("Kind", (row) => row.kind),
    ...costColumns(profile, rows),
  ];
  const onSelect = ({ kind, name, index }) => {
    if (kind === "kernel") tabs.open("kernels").showKernel(name);
    else if (kind) tabs.open("timeline").showPhase(index, true);
  };
  return [
    hint("Kernels and exchange phases together. They add up to the call."),
    table(columns, rows, { sortBy: "Cycles", onSelect }),
  ];
}

const byPlace = (title, placeOf) => (profile, totals) => {
  const rows = groupByPlace(totals.sources, placeOf);
  const columns = [
    textColumn(title, (row) => row.place, (row) => code(row.place || "unknown")),
    ...costColumns(profile, rows),
    numberColumn("Its own", (row) => row.own, { help: "Without what it calls" }),
  ];
  return [
    hint("The cycles of each include all that it calls, so one op may count in several rows."),
    table(columns, rows, { sortBy: "Cycles" }),
  ];
};

function byPhase(profile, _totals, tabs) {
  const rows = listPhases(profile);
  const columns = [
    numberColumn("No.", (row) => row.index),
    textColumn("Phase", (row) => row.name),
    locationColumn(),
    ...costColumns(profile, rows),
    numberColumn("Runs", (row) => row.executions),
    numberColumn("Horizon", (row) => row.horizon),
    numberColumn("Bound", (row) => row.busiest),
    numberColumn("Could save", (row) => row.mostSaved, {
      help:
        "The most that a better schedule could take off the call: horizon less bound, in all runs",
    }),
  ];
  const onSelect = ({ index }) => tabs.open("timeline").showPhase(index, true);
  return [
    hint(
      "In a phase all tiles exchange data. Each run lasts its horizon, plus ",
      `${profile.machine.phaseOverhead} cycles. The bound is what its busiest tile needs.`,
    ),
    table(columns, rows, { sortBy: "Cycles", onSelect }),
  ];
}

export function buildOverview(profile, totals, tabs) {
  const tables = {
    "By op": bySource,
    "All work": byWork,
    "By kernel": byKernel,
    "By phase": byPhase,
    "By line": byPlace("Line", lineOf),
    "By file": byPlace("File", fileOf),
  };
  const holder = make("div", { id: "costs" });
  const switcher = choices(
    Object.keys(tables),
    (name) => fill(holder, tables[name](profile, totals, tabs)),
  );
  return { content: [headline(profile, totals), card("Where the cycles go", switcher, holder)] };
}
