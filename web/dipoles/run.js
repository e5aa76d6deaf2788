// One run: its currents on a map, seam by seam, and ring by ring.

import { card, figures, fill, hint, labelled, legend, make, menu } from "common/dom.js";
import { counted, whole } from "common/numbers.js";
import { numberColumn, table, textColumn } from "common/table.js";
import { Chart } from "dipoles/chart.js";
import { CurrentMap, describeSeam } from "dipoles/map.js";
import { decimal, nameRing, signedPercent } from "dipoles/model.js";

function showFigures({ summary }) {
  return figures(
    ["Sweeps", whole(summary.sweeps), "the second half is measured"],
    ["Predicted release", decimal(summary.release_exact_per_sweep), "a sweep"],
    [
      "Measured release",
      decimal(summary.release_measured_per_sweep),
      summary.q !== 0 && signedPercent(summary.release_relative_error),
    ],
    ["Current error", decimal(summary.current_field_rms_error), "root mean square over seams"],
  );
}

function showMaps(run) {
  const show = (kind, title) => card(title, null, new CurrentMap(run, kind).element);
  return [
    make("div.columns", {}, show("predicted", "Predicted"), show("measured", "Measured")),
    hint(
      "The currents between carriers. An arrow's area is its current, on one scale in both maps. ",
      "The dashed line is the string of offsets that pins the charges.",
    ),
  ];
}

function showSeams(run) {
  const points = run.seams.map((seam) => ({
    x: seam.predicted,
    y: seam.measured,
    colour: run.colour,
    lines: describeSeam(seam),
  }));
  const all = run.summary.seams, names = ["predicted current a sweep", "measured current a sweep"];
  const which = points.length < all
    ? `${whole(points.length)} of ${counted(all, "seam")}: the strongest, and others from all over.`
    : "A point for each seam.";
  const chart = new Chart("seams", names, { points, isComparison: true });
  return card("Seam by seam", null, hint(which), chart.element);
}

function showHistories(run) {
  const curves = run.summary.rings.flatMap((ring, number) => {
    const points = [[0, 0], ...run.getHistory(number)], [end] = points.at(-1);
    return [
      { colour: ring.holonomy ? run.colour : "grey", points },
      { colour: "text", dash: [5, 4], points: [[0, 0], [end, end * ring.expected_per_sweep]] },
    ];
  });
  return card(
    "Ring by ring",
    null,
    hint("The load that has flowed around each ring. The dashed lines are predicted."),
    new Chart("histories", ["sweeps done", "current so far"], { curves }).element,
    legend([{ name: "Around a charge", colour: run.colour }, { name: "Others", colour: "grey" }]),
  );
}

function tabulateRings({ summary }) {
  const column = (title, key, help = "") =>
    numberColumn(title, (ring) => ring[key] ?? null, { format: decimal, help });
  const columns = [
    textColumn("Ring", nameRing),
    column("Seams", "length"),
    column("Holonomy", "holonomy", "The offsets along the ring, with their signs"),
    column("Predicted current", "expected_per_sweep"),
    column("Measured current", "measured_per_sweep"),
    column("Standard error", "standard_error"),
    column("z", "z", "Measured less predicted, in standard errors"),
  ];
  return card("Rings", null, make("div", { id: "ring-table" }, table(columns, summary.rings)));
}

export class RunView {
  #details = make("div.stack");
  #figures = make("div", { id: "totals", style: "margin-top: 12px" });

  constructor(runs) {
    this.menu = menu("run", runs.map((run) => run.title), (index) => this.show(runs[index]));
    this.content = [card("One run", labelled("Show", this.menu), this.#figures), this.#details];
    this.show(runs.find((run) => !run.isControl) ?? runs[0]);
  }

  show(run) {
    this.menu.selectedIndex = run.number;
    fill(this.#figures, showFigures(run));
    fill(
      this.#details,
      showMaps(run),
      make("div.columns", {}, showSeams(run), showHistories(run)),
      tabulateRings(run),
    );
  }
}
