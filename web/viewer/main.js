// The viewer of a universe run.

import { counted, percent, whole } from "common/numbers.js";
import { start } from "common/shell.js";
import { CutChoice } from "viewer/cut-slider.js";
import { countCells } from "viewer/geometry.js";
import { buildHistory } from "viewer/history.js";
import { Run, TIER } from "viewer/model.js";
import { buildObservers } from "viewer/observers.js";
import { Sphere } from "viewer/sphere.js";

/** Says what the page leaves out of the run. */
function listOmissions({ facts, column, cuts, level }) {
  const { cutsInRun, mapLevel, defectShares, observers, sweepsInRun } = facts;
  const sample = (tier, name) =>
    defectShares[tier] < 1 &&
    `A random ${percent(defectShares[tier])} of ${name} defects are drawn; counts are exact.`;
  const findShortened = (key, name) => {
    const index = observers.findIndex((entry, i) =>
      column(`observer.${i}.${name}`).length < entry[key]
    );
    return index >= 0 && whole(column(`observer.${index}.${name}`).length);
  };
  const ticks = findShortened("ticks", "sweep"), cells = findShortened("patchCells", "cells");
  const plotted = column("sweep.number").length;
  return [
    cuts.length < cutsInRun &&
    `${whole(cuts.length - 1)} of ${counted(cutsInRun - 1, "cut")} are shown.`,
    mapLevel < level &&
    `Loads are averaged over cells of ${whole(4 ** (level - mapLevel))} carriers.`,
    sample(TIER.screen, "screen"),
    sample(TIER.internal, "internal"),
    ticks && `Tapes stop after ${ticks} ticks.`,
    cells && `Patches show their nearest ${cells} carriers.`,
    plotted < sweepsInRun && `Plots have ${whole(plotted)} of ${whole(sweepsInRun)} sweeps.`,
  ];
}

start((data, tabs) => {
  const run = new Run(data), choice = new CutChoice(run.cuts);
  tabs.add("sphere", "Sphere", () => new Sphere(run, choice));
  if (run.facts.observers.length) {
    tabs.add("observers", "Observers", () => buildObservers(run, choice, tabs));
  }
  tabs.add("history", "History", () => buildHistory(run));
  const size = `${counted(countCells(run.level), "carrier")}, ${
    counted(run.facts.sweepsInRun, "sweep")
  }`;
  return { subtitle: `An OPH universe of level ${run.level}: ${size}`, notes: listOmissions(run) };
});
