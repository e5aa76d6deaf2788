// The first screen: the sphere on one cut, and what is on it.

import { address } from "common/address.js";
import {
  card,
  choices,
  factList,
  fill,
  hint,
  labelled,
  make,
  menu,
  NumberBox,
  rampLegend,
} from "common/dom.js";
import { percent, range, sum, whole } from "common/numbers.js";
import { countCells } from "viewer/geometry.js";
import { Globe, LOAD_COLOURS } from "viewer/globe.js";
import { marker } from "viewer/kinds.js";
import { describeLife } from "viewer/life.js";
import { TIER } from "viewer/model.js";

/** At first, loads are averaged over cells of this level, in which large patterns show. */
const FIRST_LEVEL = 5;
const TIERS = { Screen: TIER.screen, Internal: TIER.internal };

/** A scale of 2.5 standard deviations to each side of the mean, within the values' range. */
function findScale(values) {
  let total = 0, squares = 0, least = Infinity, most = -Infinity;
  for (const value of values) {
    total += value;
    squares += value * value;
    least = Math.min(least, value);
    most = Math.max(most, value);
  }
  const mean = total / values.length;
  const reach = 2.5 * Math.sqrt(Math.max(squares / values.length - mean * mean, 0));
  if (least === most) return { least: least - 0.5, most: most + 0.5 };
  return { least: Math.max(least, mean - reach), most: Math.min(most, mean + reach) };
}

function explainDefects({ isTracked, hasCharges, facts }) {
  if (!isTracked) return "This run did not track defects, so they have no lives to show.";
  if (facts.identities === 0) return "This run made no defects.";
  const meaning = hasCharges
    ? "A plaquette's charge is the sum of the offsets around it, so a twist adds one to a " +
      "plaquette and takes one from its neighbour. A plaquette with a charge is a defect."
    : "Moving load twists a seam, which changes the class of the faces on its two sides. A face " +
      "whose class is not 0 is a defect.";
  return `${meaning} Click one on the sphere to see its life.`;
}

export class Sphere {
  #tier = TIER.screen;
  #row = -1;

  constructor(run, choice) {
    this.run = run;
    this.choice = choice;
    this.level = Math.min(run.facts.mapLevel, FIRST_LEVEL);
    this.globe = new Globe(run, {
      describe: (row, cell) => this.#describe(row, cell),
      onPick: (row) => address.step(() => this.#select(row)),
    });
    this.scale = make("div", { id: "scale" });
    this.census = make("div", { id: "census" });
    this.life = make("div", { id: "life" });
    const zoom = (text, title, factor) =>
      make("button", { title, ariaLabel: title, onclick: () => this.globe.zoomBy(factor) }, text);
    this.content = make("div.stage", {}, [
      make("div.card.globe", {}, [
        make("div.corner.muted", {}, "Drag to turn, scroll to zoom"),
        make("div.corner.right", {}, zoom("−", "Zoom out", 1 / 2), " ", zoom("+", "Zoom in", 2)),
        this.globe.surface.canvas,
        make("div.row.apart", {}, this.scale, this.#makeLevelMenu()),
        choice.makeSlider("cut"),
      ]),
      make("div.stack", {}, this.#makeCensusCard(), this.#makeLifeCard()),
    ]);
    choice.follow(() => this.#update());
    address.follow(() => {
      const row = run.rowOf(address.get("defect"));
      if (row >= 0 && row !== this.#row) this.#turnTo(row);
      this.#select(row);
    });
  }

  /** Turns to an observer, and marks it. */
  showObserver(point) {
    this.globe.observer = point;
    this.globe.face(point);
  }

  #makeLevelMenu() {
    const names = range(this.run.facts.mapLevel + 1).map((level) => {
      const carriers = 4 ** (this.run.level - level);
      return carriers === 1 ? "one carrier" : `${whole(carriers)} carriers`;
    });
    const levels = menu("level", names, (level) => {
      this.level = level;
      this.#update();
    });
    levels.selectedIndex = this.level;
    return labelled("A cell is", levels);
  }

  #makeCensusCard() {
    const hasInternal = this.run.cuts.some((cut) => sum(cut.counts[TIER.internal]) > 0);
    this.tiers = hasInternal && choices(Object.keys(TIERS), (name) => {
      this.#tier = TIERS[name];
      this.#update();
    });
    return card("Defects on this cut", this.tiers, [
      hint(
        "Triangular carriers tile the sphere. Each has 12 ports, and each attempt ",
        this.run.hasCharges
          ? "twists the offset of a seam, or else moves load across it. "
          : "evens out the loads of two. ",
        "A cut is the state after every attempt up to one causal depth.",
      ),
      this.census,
    ]);
  }

  #makeLifeCard() {
    const search = new NumberBox("identity", (identity) => {
      const row = this.run.rowOf(identity);
      if (row >= 0) return this.#visit(row);
      address.step(() => this.#select(-1));
      fill(this.life, hint(`Defect #${identity} is not in this page.`));
    });
    const canSearch = this.run.facts.identities > 0;
    return card("A defect's life", canSearch && labelled("Find #", search.input), this.life);
  }

  #update() {
    const { run, globe, level } = this, { cut } = this.choice;
    const means = run.loadsOn(cut, level), { least, most } = findScale(means);
    globe.loads = { level, means, least, most };
    globe.defects = run.defectsOn(cut, this.#tier);
    fill(
      this.scale,
      rampLegend("Mean load of a port", least.toFixed(2), most.toFixed(2), LOAD_COLOURS),
    );
    fill(this.census, this.#takeCensus(cut));
    this.#updateTrail();
  }

  #takeCensus(cut) {
    const potential = ["V", `${whole(cut.potential)}, the sum of squared loads`];
    if (!this.run.isTracked) {
      return factList(["Defects", "not tracked. History counts them by sweep"], potential);
    }
    const counts = cut.counts[this.#tier], { hidden, defects, surface } = this.globe;
    const all = sum(counts), most = Math.max(...counts, 1);
    const line = (kind, index) => {
      const onchange = () => {
        if (!hidden.delete(kind)) hidden.add(kind);
        surface.redraw();
      };
      return make("label.class", {}, [
        make("input", { type: "checkbox", checked: !hidden.has(kind), onchange }),
        make("span", {}, marker(kind), kind.name),
        make("span.share", {}, make("span", { style: `width: ${100 * counts[index] / most}%` })),
        make("span.count", {}, whole(counts[index])),
      ]);
    };
    const drawn = defects.rows.length < all &&
      `, of which ${percent(defects.rows.length / all)} are drawn`;
    const where = this.#tier === TIER.screen
      ? "on the screen, between carriers"
      : "inside carriers";
    return [
      this.run.kinds.map(line),
      factList(["Defects", `${whole(all)} ${where}`, drawn], potential),
    ];
  }

  #updateTrail() {
    const { run, globe } = this, trail = this.#row < 0 ? [] : run.trailOf(this.#row);
    const birthplace = this.#row >= 0 && run.birthplaceOf(this.#row);
    globe.trail = {
      row: this.#row,
      points: [birthplace, ...trail.map(({ point }) => point)].filter(Boolean),
      current: trail.find(({ cut }) => cut === this.choice.cut)?.point,
    };
    globe.surface.redraw();
  }

  #select(row) {
    this.#row = row;
    this.#updateTrail();
    address.set("defect", row < 0 ? null : this.run.lifeOf(row).id);
    if (row < 0) return fill(this.life, hint(explainDefects(this.run)));
    const actions = {
      onDefect: (other) => this.#visit(other),
      onCut: (cut) => this.choice.choose(cut),
    };
    fill(
      this.life,
      describeLife(this.run, row, actions),
      hint("The line joins its birthplace to its place on each cut."),
    );
  }

  /** Selects a defect on a cut that has it, as a step that Back undoes. */
  #visit(row) {
    const trail = this.run.trailOf(row);
    address.step(() => {
      if (trail.length && trail.every(({ cut }) => cut !== this.choice.cut)) {
        this.choice.choose(trail[0].cut);
      }
      this.#turnTo(row);
      this.#select(row);
    });
  }

  /** Goes to a defect's tier, and to its place on this cut or else its birthplace. */
  #turnTo(row) {
    if (this.tiers) this.tiers.children[this.run.lifeOf(row).tier].click();
    const stop = this.run.trailOf(row).find(({ cut }) => cut === this.choice.cut);
    const point = stop?.point ?? this.run.birthplaceOf(row);
    if (point) this.globe.face(point);
  }

  #describe(row, cell) {
    if (row >= 0) {
      const life = this.run.lifeOf(row);
      return [`Defect #${life.id}, ${life.kindName}`, "Click for its life"];
    }
    if (cell < 0) return null;
    const name = this.level === this.run.level ? "Carrier" : "Cell";
    return [
      `${name} ${cell} of ${whole(countCells(this.level))}`,
      `Mean load ${this.globe.loads.means[cell].toFixed(3)}`,
    ];
  }
}
