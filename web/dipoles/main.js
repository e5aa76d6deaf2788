// The viewer of a matrix of pinned-dipole runs.

import { counted, whole } from "common/numbers.js";
import { start } from "common/shell.js";
import { buildMatrix } from "dipoles/matrix.js";
import { readMatrix } from "dipoles/model.js";
import { RunView } from "dipoles/run.js";

start((data, tabs) => {
  const matrix = readMatrix(data), { level, mapSeams } = data.facts;
  tabs.add("matrix", "All runs", () => buildMatrix(matrix, (run) => tabs.open("one").show(run)));
  tabs.add("one", "One run", () => new RunView(matrix.runs));
  return {
    subtitle: `Pinned dipoles at level ${level}: ${counted(matrix.runs.length, "run")}`,
    notes: [mapSeams && `A map has at most the ${whole(mapSeams)} strongest predicted currents.`],
  };
});
