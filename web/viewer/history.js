// The run as a whole: its totals and settings, and plots by sweep.

import { card, factList, figures, hint, make } from "common/dom.js";
import { sum, whole } from "common/numbers.js";
import { CLASSES, LOOKS } from "viewer/classes.js";
import { countCells } from "viewer/geometry.js";
import { Plot } from "viewer/plot.js";

const SETTINGS = ["prep", "cost", "kappa", "schedule", "seed", "offsets"];

function makePlots(run) {
  const get = (name) => run.column(`sweep.${name}`), sweeps = get("number");
  const plot = (id, title, explanation, label, lines) =>
    card(title, null, hint(explanation), new Plot(id, label, sweeps, lines).element);
  const counts = (tier) =>
    CLASSES.map((cls) => ({
      name: `Class ${cls}`,
      colour: LOOKS[cls].colour,
      cls,
      values: get(`${tier}.${cls}`),
    }));
  const minimum = run.facts.run.totals?.V_minimum;
  const hasMinimum = Number.isFinite(minimum) && !run.hasCharges;
  const hasInternal = CLASSES.some((cls) => sum(get(`internal.${cls}`)) > 0);
  return [
    plot(
      "potential",
      "V",
      "The sum of squared loads. It falls as the loads even out.",
      "V",
      [
        { name: "V", colour: "blue", values: get("potential") },
        hasMinimum &&
        {
          name: "Least possible",
          colour: "muted",
          dash: [5, 4],
          values: Array.from(sweeps, () => minimum),
        },
      ].filter(Boolean),
    ),
    plot("depth", "Causal depth", "The longest chain of attempts that leads to a port.", "depth", [
      { name: "Deepest port", colour: "orange", values: get("greatestDepth") },
      {
        name: "Mean",
        colour: "muted",
        dash: [5, 4],
        values: Array.from(get("meanMilliDepth"), (depth) => depth / 1000),
      },
      { name: "Shallowest", colour: "blue", values: get("leastDepth") },
    ]),
    plot(
      "screen",
      "Defects on the screen",
      "On the faces between carriers.",
      "defects",
      counts("screen"),
    ),
    hasInternal &&
    plot(
      "internal",
      "Internal defects",
      "On the 20 faces of each carrier.",
      "defects",
      counts("internal"),
    ),
  ];
}

function listSettings({ config, law, regime }) {
  const entries = [
    ["law", law?.name],
    ["regime", regime],
    ...SETTINGS.map((key) => [key, config[key]]),
  ];
  const show = (value) => typeof value === "object" ? JSON.stringify(value) : String(value);
  return factList(
    ...entries.filter(([, value]) => (value ?? "") !== "").map((
      [key, value],
    ) => [key, show(value)]),
  );
}

export function buildHistory(run) {
  const { sweepsInRun, cutsInRun, identities } = run.facts;
  const content = [
    make(
      "div.card",
      { id: "totals" },
      figures(
        ["Carriers", whole(countCells(run.level)), `level ${run.level}, with 12 ports each`],
        ["Sweeps", whole(sweepsInRun), "each one attempt per seam, on average"],
        ["Cuts", whole(cutsInRun - 1), "and the end"],
        ["Identities", whole(identities), "defects ever tracked"],
      ),
    ),
    sweepsInRun > 0 && make("div.plots", {}, makePlots(run)),
    card("Settings", null, make("div", { id: "settings" }, listSettings(run.facts.run))),
  ];
  return { content };
}
