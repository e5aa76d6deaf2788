// One exchange phase: what each tile sends and receives.

import { card, code, figures, fill, hint, labelled, legend, link, make, menu } from "common/dom.js";
import { counted, largest, percent, range, whole } from "common/numbers.js";
import { ACTIVITY } from "profile/model.js";
import { TileChart, Viewport } from "profile/tile-chart.js";

/** By kind, how an ordinary and a paired activity look. */
const LOOKS = {
  [ACTIVITY.send]: [{ name: "Sends", colour: "orange" }, { name: "Sends paired", colour: "red" }],
  [ACTIVITY.receive]: [
    { name: "Receives", colour: "sky" },
    { name: "Receives paired", colour: "blue" },
  ],
  [ACTIVITY.lend]: range(2).map(() => ({
    name: "Its lane is borrowed by its partner",
    colour: "muted",
  })),
};

export class PhasePanel {
  /** `onChoose` is given the index of a phase that is chosen from its list. */
  constructor(profile, onChoose) {
    this.profile = profile;
    const names = profile.phases.map(({ index, name }) => `${index}: ${name}`);
    this.menu = menu("phase-menu", names, onChoose);
    this.body = make("div", { id: "phase" });
    this.element = card("Exchange phase", labelled("Phase", this.menu), this.body);
  }

  /** `phase` may be null. */
  show(phase) {
    const { profile } = this;
    this.phase = phase;
    this.menu.selectedIndex = phase?.index ?? -1;
    // A page that got shorter would jump.
    this.body.style.minHeight = phase ? "" : `${this.body.offsetHeight}px`;
    if (!phase) return fill(this.body, hint("The chosen op has no exchange of its own."));
    this.rows = profile.rowsOf(phase);
    this.activities = profile.activitiesOf(phase);
    this.viewport = new Viewport(phase.horizon, profile.tileLimit);
    this.tileLine = make("span", { id: "phase-tile" });

    const { cycles, sending, receiving, lending } = this.rows;
    const ending = range(cycles.length).filter((place) => cycles[place] === phase.horizon);
    const last = Math.min(...ending.map((place) => profile.tiles[place]));
    const loads = sending.map((sent, place) => Math.max(sent + lending[place], receiving[place]));
    const busiest = loads.indexOf(largest(loads));
    const task = receiving[busiest] === loads[busiest] ? "receives" : "uses its lane";
    const excess = phase.busiest > 0
      ? `, ${percent(phase.horizon / phase.busiest - 1)} over the bound`
      : "";
    this.#selectTile(last);
    fill(this.body, [
      hint(
        `For ${phase.source.name} `,
        code(phase.source.location),
        ". The horizon is how long the phase lasts, and the bound what its busiest tile needs.",
      ),
      figures(
        ["Horizon", whole(phase.horizon), `cycles${excess}`],
        ["Bound", whole(phase.busiest), `cycles in which tile ${profile.tiles[busiest]} ${task}`],
        ["Could save", whole(phase.mostSaved), "cycles at most, with a better schedule"],
        [
          "Ends last",
          link(`tile ${last}`, () => this.#zoomToTile(last)),
          ending.length > 1 ? `with ${counted(ending.length - 1, "other")}` : "alone",
        ],
        [
          "Tiles taking part",
          whole(cycles.filter((count) => count > 0).length),
          `of ${whole(cycles.length)}`,
        ],
        ["Runs", whole(phase.executions), "in a call"],
      ),
      make("div.row.apart.toolbar", {}, this.tileLine, this.viewport.makeControls()),
      make("div.columns", {}, [
        this.#makeChart("Sending", [ACTIVITY.send, ACTIVITY.lend]),
        this.#makeChart("Receiving", [ACTIVITY.receive]),
      ]),
    ]);
  }

  #selectTile(tile) {
    this.tile = tile;
    fill(this.tileLine, this.#describeTile(tile));
  }

  #zoomToTile(tile) {
    this.viewport.change(() => {
      this.#selectTile(tile);
      this.viewport.tiles.set(tile - 12, 24);
    });
  }

  #describeTile(tile) {
    const place = this.profile.places[tile], { cycles, sending, receiving, lending } = this.rows;
    if (place < 0 || cycles[place] === 0) return `Tile ${tile} takes no part.`;
    return `Tile ${tile} sends for ${counted(sending[place], "cycle")}, receives for ` +
      `${whole(receiving[place])}, lends its lane for ${whole(lending[place])} and ends at ` +
      `${whole(cycles[place])}.`;
  }

  #makeChart(title, kinds) {
    const forEachActivity = (tile, visit) => {
      if (!(this.profile.places[tile] >= 0)) return;
      this.activities(this.profile.places[tile], (kind, start, end, paired) => {
        if (kinds.includes(kind)) visit(start, end, LOOKS[kind][paired]);
      });
    };
    const describe = (time, tile) => {
      let doing = null;
      forEachActivity(tile, (start, end, { name }) => {
        if (start <= time && time < end) doing = `${name}, cycles ${whole(start)} to ${whole(end)}`;
      });
      return tile >= 0 ? [doing ?? "Idle", this.#describeTile(tile)] : null;
    };
    const chart = new TileChart(this.viewport, {
      id: `${title.toLowerCase()}-chart`,
      label: `${title}, by tile and time`,
      height: "340px",
      headroom: 20,
      axis: "cycles from the start of the phase",
      background: "page",
      forEachSpan: (tile, paint) =>
        forEachActivity(tile, (start, end, look) => paint(start, end, look.colour)),
      decorate: (chart) => this.#decorate(chart, title),
      describe,
      onClick: (_, tile) => tile >= 0 && this.viewport.change(() => this.#selectTile(tile)),
    });
    const looks = new Map(kinds.flatMap((kind) => LOOKS[kind]).map((look) => [look.name, look]));
    return make("div", {}, chart.canvas, legend([...looks.values()]));
  }

  #decorate(chart, title) {
    const { surface, frame } = chart, bound = chart.xOf(this.phase.busiest);
    surface.text(title, frame.left, 9, { fill: "text" });
    surface.line("text", [[bound, 3], [bound, frame.bottom]], { dash: [4, 3] });
    surface.text("bound", bound - 5, 9, { align: "right", room: bound - frame.left - 70 });
    const y = chart.yOf(this.tile + 0.5);
    surface.clipped(frame, () => {
      surface.line("text", [[frame.left, y], [frame.right, y]], { dash: [1, 3] });
      surface.line("text", [[frame.left, y - 5], [frame.left + 6, y], [frame.left, y + 5]], {
        width: 2,
      });
    });
  }
}
