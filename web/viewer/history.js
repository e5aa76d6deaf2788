// The run as a whole: its totals and settings, and plots by sweep.

import { card, factList, figures, hint, make } from "common/dom.js";
import { sum, whole } from "common/numbers.js";
import { countCells } from "viewer/geometry.js";
import { CHARGES_MODULO_SIX, CLASSES } from "viewer/kinds.js";
import { Plot, START } from "viewer/plot.js";

const SEAMS_PER_CARRIER = 31.5;

function makePlots(run) {
  const get = (name) => run.column(`sweep.${name}`), sweeps = get("number");
  const fromStart = [START, ...sweeps], { totals = {} } = run.facts.run;
  const plot = (id, title, explanation, label, at, lines) =>
    card(title, null, hint(explanation), new Plot(id, label, at, lines.filter(Boolean)).element);
  const counts = (tier) =>
    (run.hasCharges ? CHARGES_MODULO_SIX : CLASSES).map((kind, index) => ({
      ...kind,
      values: get(`${tier}.${index + 1}`),
    }));
  const guide = { colour: "muted", dash: [5, 4] };
  const hasStart = Number.isFinite(totals.V_initial), at = hasStart ? fromStart : sweeps;
  const potential = [...hasStart ? [totals.V_initial] : [], ...get("potential")];
  const depth = (name, unit = 1) => [0, ...get(name)].map((depth) => depth / unit);
  return [
    plot(
      "potential",
      "V",
      run.hasCharges
        ? "The sum of squared loads. Offsets hold loads apart, so it may rise as well as fall."
        : "The sum of squared loads. It falls as the loads even out.",
      "V",
      at,
      [
        { name: "V", colour: "blue", values: potential },
        Number.isFinite(totals.V_minimum) && !run.hasCharges &&
        { name: "Least possible", ...guide, values: potential.map(() => totals.V_minimum) },
      ],
    ),
    plot(
      "depth",
      "Causal depth",
      "The longest chain of attempts that leads to a port.",
      "depth",
      fromStart,
      [
        { name: "Deepest port", colour: "orange", values: depth("greatestDepth") },
        { name: "Mean", ...guide, values: depth("meanMilliDepth", 1000) },
        { name: "Shallowest", colour: "blue", values: depth("leastDepth") },
      ],
    ),
    plot(
      "screen",
      "Defects on the screen",
      run.hasCharges
        ? "On the plaquettes between carriers, by charge. Each sweep counts it only modulo 6."
        : "On the faces between carriers.",
      "defects",
      sweeps,
      counts("screen"),
    ),
    counts("internal").some(({ values }) => sum(values) > 0) &&
    plot(
      "internal",
      "Internal defects",
      "On the 20 faces of each carrier.",
      "defects",
      sweeps,
      counts("internal"),
    ),
  ];
}

/** When V reached its least, as an entry of `figures`. The closed-loop law has no such state. */
function describeBalance(run) {
  const attempts = run.facts.run.totals?.attempts_to_balanced_class;
  if (run.hasCharges || !Number.isFinite(attempts)) return false;
  if (attempts < 0) return ["Settles", "Not yet", "V is still above its least"];
  const sweep = Math.ceil(attempts / (SEAMS_PER_CARRIER * countCells(run.level))) - 1;
  return [
    "Settles",
    sweep < 0 ? "At the start" : `In sweep ${whole(sweep)}`,
    "V reaches its least",
  ];
}

function listSettings({ config, law, regime }) {
  const entries = [
    ["law", law?.name],
    ["formula", law?.formula],
    ["law's SHA-256", law?.sha256],
    ["regime", regime],
    ...Object.entries(config).toSorted(([a], [b]) => a.localeCompare(b)),
  ].filter(([, value]) => value !== undefined);
  const show = (value) =>
    (value ?? "") === "" ? "none" : typeof value === "object" ? JSON.stringify(value) : `${value}`;
  return [
    factList(...entries.map(([key, value]) => [key, show(value)])),
    typeof law?.text === "string" &&
    make("details", {}, make("summary", {}, "The law as it ran"), make("pre", {}, law.text)),
  ];
}

export function buildHistory(run) {
  const { sweepsInRun, cutsInRun, identities } = run.facts, start = run.facts.run.totals?.V_initial;
  const content = [
    make(
      "div.card",
      { id: "totals" },
      figures(
        ["Carriers", whole(countCells(run.level)), `level ${run.level}, with 12 ports each`],
        ["Sweeps", whole(sweepsInRun), "numbered from 0, as in the run's files"],
        ["Cuts", whole(cutsInRun - 1), "and the end"],
        run.isTracked
          ? ["Identities", whole(identities), "defects ever tracked"]
          : ["Identities", "Not tracked", "the run had --no-track"],
        Number.isFinite(start) && ["V at the start", whole(start), "the sum of squared loads"],
        describeBalance(run),
      ),
    ),
    sweepsInRun > 0 && make("div.plots", {}, makePlots(run)),
    card("Settings", null, make("div", { id: "settings" }, listSettings(run.facts.run))),
  ];
  return { content };
}
