// The profile of one call.

import { counted, whole } from "common/numbers.js";
import { start } from "common/shell.js";
import { buildChanges } from "profile/changes.js";
import { listGrids } from "profile/grids.js";
import { Kernels } from "profile/kernels.js";
import { listLayouts } from "profile/layouts.js";
import { buildMemory } from "profile/memory.js";
import { Profile } from "profile/model.js";
import { buildOverview } from "profile/overview.js";
import { Timeline } from "profile/timeline.js";
import { Totals } from "profile/totals.js";

start((data, tabs) => {
  const { cards, entry, comparison, callsMerged, activityGap } = data.facts;
  const profile = new Profile(data), totals = new Totals(profile);
  tabs.add("overview", "Overview", () => buildOverview(profile, totals, tabs));
  tabs.add("timeline", "Timeline", () => new Timeline(profile));
  tabs.add("kernels", "Kernels", () => new Kernels(profile, totals, tabs));
  tabs.add("memory", "Memory", () => buildMemory(profile));
  tabs.add("plan", "Plan", () => ({
    content: [
      profile.products.length > 0 && listGrids(profile, totals, tabs),
      listLayouts(profile),
    ],
  }));
  if (comparison) tabs.add("changes", "Changes", () => buildChanges(comparison));
  const passes = [...new Set(cards.map((card) => card.passes))].join(" or ");
  const call = `One call${entry && ` of ${entry}`}${
    passes === "1" ? "" : `, in ${passes} passes,`
  }`;
  const machine = cards.length === 1
    ? "a simulated C600"
    : `each of ${cards.length} simulated C600s, which run in turn`;
  return {
    subtitle: `${call} on ${counted(profile.tiles.length, "tile")} of ${machine}`,
    notes: [
      callsMerged && "Between two phases, a tile's like calls are drawn as one.",
      activityGap > 0 && `In a phase, pauses under ${whole(activityGap)} cycles are not drawn.`,
      (callsMerged || activityGap > 0) && "All figures are exact.",
    ],
  };
});
