// The profile of one call.

import { counted, whole } from "common/numbers.js";
import { start } from "common/shell.js";
import { buildChanges } from "profile/changes.js";
import { Kernels } from "profile/kernels.js";
import { buildMemory } from "profile/memory.js";
import { Profile } from "profile/model.js";
import { buildOverview } from "profile/overview.js";
import { buildPlan } from "profile/plan.js";
import { Timeline } from "profile/timeline.js";
import { Totals } from "profile/totals.js";

start((data, tabs) => {
  const { cards, comparison, callsMerged, activityGap } = data.facts;
  const profile = new Profile(data), totals = new Totals(profile);
  tabs.add("overview", "Overview", () => buildOverview(profile, totals, tabs));
  tabs.add("timeline", "Timeline", () => new Timeline(profile));
  tabs.add("kernels", "Kernels", () => new Kernels(profile, totals, tabs));
  if (cards === 1) tabs.add("memory", "Memory", () => buildMemory(profile));
  tabs.add("plan", "Plan", () => buildPlan(profile, totals, tabs));
  if (comparison) tabs.add("changes", "Changes", () => buildChanges(comparison));
  const machine = cards === 1 ? "a simulated C600" : `each of ${cards} simulated C600s`;
  return {
    subtitle: `One call on ${counted(profile.tiles.length, "tile")} of ${machine}`,
    notes: [
      cards > 1 && "The cards run in turn. For the memory of one, profile its own package.",
      callsMerged && "Between two phases, a tile's like calls are drawn as one.",
      activityGap > 0 && `In a phase, pauses under ${whole(activityGap)} cycles are not drawn.`,
      (callsMerged || activityGap > 0) && "All figures are exact.",
    ],
  };
});
