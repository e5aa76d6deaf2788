// What every tile does, and when.

import { card, fill, hint, legend, make } from "common/dom.js";
import { counted, whole } from "common/numbers.js";
import { DOING } from "profile/model.js";
import { PhasePanel } from "profile/phase.js";
import { TileChart, Viewport } from "profile/tile-chart.js";

const BAND_HEIGHT = 20;

export const timeAxis = (repeats) => repeats.length ? "cycles, with repeats folded" : "cycles";

/** The critical path as runs {source, from, to} that serve one source op. */
function findSourceRuns(profile) {
  const runs = [], { calls } = profile;
  const add = (source, from, to) => {
    if (runs.at(-1)?.source === source) runs.at(-1).to = to;
    else runs.push({ source, from, to });
  };
  for (const round of profile.rounds) {
    profile.forEachCall(round, round.slowest, (call) => {
      const from = round.at + calls.start[call];
      if (calls.step[call] >= 0) {
        add(profile.sourceOf(calls.step[call]), from, from + calls.cycles[call]);
      }
    });
    if (round.phase) add(round.phase.source, round.at + round.work, round.at + round.length);
  }
  return runs;
}

const covering = (stretches, time) => stretches.find(({ from, to }) => from <= time && time < to);

export class Timeline {
  #source = null;

  constructor(profile) {
    this.profile = profile;
    this.repeats = profile.findRepeats();
    this.runs = findSourceRuns(profile);
    this.viewport = new Viewport(profile.length, profile.tileLimit);
    this.bandsTop = this.repeats.length ? BAND_HEIGHT + 2 : 0;
    this.chart = new TileChart(this.viewport, {
      id: "timeline-chart",
      label: "What each tile does over time",
      height: "max(340px, 100vh - 330px)",
      headroom: this.bandsTop + BAND_HEIGHT + 3,
      axis: timeAxis(this.repeats),
      background: DOING.waiting.colour,
      forEachSpan: (tile, paint) => this.#forEachSpan(tile, paint),
      decorate: (chart) => this.#decorate(chart),
      describe: (time, tile) => this.#describe(time, tile),
      onClick: (time, tile) => this.#click(time, tile),
    });
    this.phasePanel = profile.phases.length > 0 &&
      new PhasePanel(profile, (index) => this.showPhase(index, true));
    this.caption = make("span.muted", { id: "timeline-caption" });
    this.content = [
      card(["Timeline ", this.caption], this.viewport.makeControls(), [
        hint(
          "Each line is a tile. Click its work to choose that op, an exchange to open it below, ",
          "or an op's name to zoom to it. ",
          "Drag to move; pinch or Ctrl + scroll zooms time, Shift + scroll tiles.",
        ),
        this.chart.canvas,
        legend(Object.values(DOING)),
      ]),
      this.phasePanel && this.phasePanel.element,
    ];
    const cost = (phase) => phase.horizon * phase.executions;
    const [dearest] = profile.phases.toSorted((a, b) => cost(b) - cost(a));
    if (dearest) this.#choose(dearest.source, dearest);
  }

  showPhase(index, zoom = false) {
    const phase = this.profile.phases[index];
    const round = this.profile.rounds.find((round) => round.phase === phase);
    this.#choose(phase.source, phase);
    if (zoom && round) this.#zoomTo(round.at + round.work, round.at + round.length);
    this.phasePanel.element.scrollIntoView({ block: "nearest" });
  }

  showSource(source) {
    const runs = this.runs.filter((run) => run.source === source);
    this.#choose(source);
    this.#zoomTo(runs[0]?.from ?? 0, runs.at(-1)?.to ?? this.profile.length);
  }

  /** The title, the chart and the panel all show one op. Its phase is by default its longest. */
  #choose(source, phase = null) {
    const own = this.profile.phases.filter((phase) => phase.source === source);
    this.#source = source;
    fill(this.caption, `${source.name} ${source.location}`);
    if (this.phasePanel) {
      this.phasePanel.show(phase ?? own.toSorted((a, b) => b.horizon - a.horizon)[0] ?? null);
    }
    this.chart.surface.redraw();
  }

  #zoomTo(from, to) {
    this.viewport.change(() => this.viewport.time.set(from - (to - from) / 4, 1.5 * (to - from)));
  }

  #forEachSpan(tile, paint) {
    const { profile } = this, { calls, kernels } = profile, { time } = this.viewport;
    const place = profile.places[tile], overhead = DOING.overhead.colour;
    if (place < 0) return;
    const last = profile.roundAt(time.to).index;
    for (let index = profile.roundAt(time.from).index; index <= last; index++) {
      const round = profile.rounds[index];
      let now = round.at;
      profile.forEachCall(round, place, (call) => {
        const start = round.at + calls.start[call];
        paint(now, start, overhead);
        now = start + calls.cycles[call];
        paint(start, now, DOING[kernels[calls.kernel[call]].doing].colour);
      });
      paint(now, round.at + round.arrivals[place], overhead);
      if (!round.phase) continue;
      const rowStart = round.at + round.length - round.phase.horizon;
      paint(round.at + round.work, rowStart, overhead);
      paint(rowStart, rowStart + round.phase.rowCycles[place], DOING.exchange.colour);
    }
  }

  #decorate(chart) {
    const { surface, frame } = chart;
    const band = ({ from, to }, top, fill, ink, labels) => {
      const left = Math.max(chart.xOf(from), frame.left),
        right = Math.min(chart.xOf(to), frame.right);
      if (right <= left) return;
      surface.box(fill, left, top, Math.max(right - left - 1, 0.5), BAND_HEIGHT);
      const style = { align: "center", fill: ink, room: right - left - 4 };
      labels.some((label) => surface.text(label, (left + right) / 2, top + BAND_HEIGHT / 2, style));
    };
    for (const repeat of this.repeats) {
      const times = `× ${whole(repeat.iterations)}`;
      band(repeat, 0, "tint", "accent", [`Repeat ${times}: one iteration is shown`, times]);
    }
    for (const run of this.runs) {
      const { name, tensors, location } = run.source, isChosen = run.source === this.#source;
      const labels = [`${name}  ${tensors || location}`, name];
      band(run, this.bandsTop, isChosen ? "text" : "line", isChosen ? "card" : "text", labels);
    }
    for (const round of this.profile.rounds) {
      if (!round.phase || round.phase !== this.phasePanel.phase) continue;
      const left = chart.xOf(round.at + round.work), right = chart.xOf(round.at + round.length);
      const top = frame.top + 1, bottom = frame.bottom - 1;
      const corners = [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]];
      surface.line("text", corners, { width: 2 });
    }
  }

  #describe(time, tile) {
    const { profile } = this, round = profile.roundAt(time), place = profile.places[tile];
    if (tile < 0) {
      const source = covering(this.runs, time)?.source;
      return source && [source.name, source.tensors, source.location];
    }
    if (place < 0) return [`Tile ${tile} is not used`];
    const runs = round.weight > 1 ? `, runs ${whole(round.weight)} times` : "";
    const where = `Tile ${tile}, cycle ${whole(round.start + time - round.at)}${runs}`;
    return [...this.#describeWork(round, place, time - round.at), where];
  }

  #describeWork(round, place, time) {
    const { profile } = this, { calls } = profile, { phase } = round;
    if (phase && time >= round.work) {
      const own = phase.rowCycles[place];
      return [
        `Phase ${phase.index}: ${phase.name}`,
        `Horizon ${counted(phase.horizon, "cycle")}`,
        own > 0 ? `This tile takes part for ${whole(own)}` : "This tile takes no part",
      ];
    }
    if (time >= round.arrivals[place]) {
      const wait = counted(round.work - round.arrivals[place], "cycle");
      return ["Waiting", `${wait}, for tile ${profile.tiles[round.slowest]}`];
    }
    const call = this.#findCall(round, place, time);
    if (call < 0) return ["Supervisor instructions"];
    const source = profile.sourceOf(calls.step[call]);
    return [
      profile.kernels[calls.kernel[call]].name,
      `${counted(calls.cycles[call], "cycle")} in ${counted(calls.count[call], "call")}`,
      calls.step[call] >= 0 && `For ${source.name} ${source.location}`,
    ];
  }

  /** The call that a tile is in at a time of a round, or -1. */
  #findCall(round, place, time) {
    const { start, cycles } = this.profile.calls;
    let found = -1;
    this.profile.forEachCall(round, place, (call) => {
      if (start[call] <= time && time < start[call] + cycles[call]) found = call;
    });
    return found;
  }

  #click(time, tile) {
    const { profile } = this, round = profile.roundAt(time), place = profile.places[tile];
    if (tile < 0) {
      const run = covering(this.runs, time);
      if (run) this.showSource(run.source);
    } else if (round.phase && time >= round.at + round.work) {
      this.showPhase(round.phase.index);
    } else if (place >= 0) {
      const step = profile.calls.step[this.#findCall(round, place, time - round.at)];
      if (step >= 0) this.#choose(profile.sourceOf(step));
    }
  }
}
