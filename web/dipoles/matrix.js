// All runs together: what they measured, against what their exact fields predict.

import { card, hint, legend, make } from "common/dom.js";
import { numberColumn, table, textColumn } from "common/table.js";
import { Chart } from "dipoles/chart.js";
import { decimal, nameRing, signedPercent } from "dipoles/model.js";

function listRings(runs, open) {
  return runs.flatMap((run) =>
    run.summary.rings.map((ring) => ({
      x: ring.expected_per_sweep,
      y: ring.measured_per_sweep,
      error: ring.standard_error,
      colour: run.colour,
      lines: [
        run.title,
        nameRing(ring),
        `Predicted: ${decimal(ring.expected_per_sweep)}`,
        `Measured: ${decimal(ring.measured_per_sweep)} ± ${decimal(ring.standard_error)}`,
      ],
      onPick: () => open(run),
    }))
  );
}

function listReleases(runs, open) {
  return runs.map((run) => {
    const { release_exact_per_sweep: x, release_measured_per_sweep: y } = run.summary;
    const lines = [run.title, `Predicted: ${decimal(x)}`, `Measured: ${decimal(y)}`];
    return { x, y, colour: run.colour, lines, onPick: () => open(run) };
  });
}

function tabulate(runs, open) {
  const column = (title, key, format = decimal, help = "") =>
    numberColumn(title, (run) => run.summary[key] ?? null, { format, help });
  return table(
    [
      textColumn("Background", (run) => String(run.summary.background)),
      column("Charge q", "q"),
      column("Separation r", "r"),
      numberColumn("Sweeps", (run) => run.summary.sweeps),
      column("Predicted release", "release_exact_per_sweep"),
      column("Measured release", "release_measured_per_sweep"),
      column("Difference", "release_relative_error", signedPercent),
      column("Current error", "current_field_rms_error", decimal, "Root mean square over seams"),
    ],
    runs,
    { onSelect: open },
  );
}

export function buildMatrix({ runs, backgrounds }, open) {
  const compare = (id, title, explanation, noun, points) => {
    const names = ["predicted", "measured"].map((kind) => `${kind} ${noun} a sweep`);
    const chart = new Chart(id, names, { points, isComparison: true });
    return card(title, null, hint(explanation), chart.element, legend(backgrounds));
  };
  const content = [
    make("div.columns", {}, [
      compare(
        "rings",
        "Currents around the charges",
        "A point for each ring of each run, with its standard error. A ring around a charge " +
          "should carry half of it a sweep, and any other ring nothing.",
        "current",
        listRings(runs, open),
      ),
      compare(
        "releases",
        "Released potential",
        "A point for each run. Each sweep should release the energy of the exact field. " +
          "On the dashed line, measurement and prediction agree.",
        "release",
        listReleases(runs, open),
      ),
    ]),
    card(
      "Runs",
      null,
      hint("Rates are taken over the second half of a run. Click one to open it."),
      make("div", { id: "runs" }, tabulate(runs, open)),
    ),
  ];
  return { content };
}
