// The first screen: the sphere on one cut, and what is on it.

import {
  card,
  choices,
  factList,
  fill,
  hint,
  labelled,
  make,
  menu,
  rampLegend,
} from "common/dom.js";
import { percent, range, sum, whole } from "common/numbers.js";
import { CLASSES, marker } from "viewer/classes.js";
import { countCells } from "viewer/geometry.js";
import { Globe, LOAD_COLOURS } from "viewer/globe.js";
import { describeLife, kindOf } from "viewer/life.js";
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

export class Sphere {
  #tier = TIER.screen;
  #row = -1;

  constructor(run, choice) {
    this.run = run;
    this.choice = choice;
    this.level = Math.min(run.facts.mapLevel, FIRST_LEVEL);
    this.globe = new Globe(run.level, {
      describe: (row, cell) => this.#describe(row, cell),
      onPick: (row) => this.#select(row),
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
    this.#select(-1);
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
        "Triangular carriers tile the sphere. Each has 12 ports, and each attempt evens out the ",
        "loads of two. A cut is the state after every attempt up to one causal depth.",
      ),
      this.census,
    ]);
  }

  #makeLifeCard() {
    const search = make("input", { id: "identity", type: "number", min: 0 });
    search.onchange = () => {
      const row = this.run.rowOf(search.valueAsNumber);
      if (row >= 0) return this.#visit(row);
      this.#select(-1);
      if (search.value) fill(this.life, hint(`Defect #${search.value} is not in this page.`));
    };
    return card("A defect's life", labelled("Find #", search), this.life);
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
    const counts = cut.counts[this.#tier], { hidden, defects, surface } = this.globe;
    const all = sum(counts), most = Math.max(...counts, 1);
    const line = (cls) => {
      const onchange = () => {
        if (!hidden.delete(cls)) hidden.add(cls);
        surface.redraw();
      };
      return make("label.class", {}, [
        make("input", { type: "checkbox", checked: !hidden.has(cls), onchange }),
        make("span", {}, marker(cls), this.run.hasCharges ? `Charge ${cls} mod 6` : `Class ${cls}`),
        make("span.share", {}, make("span", { style: `width: ${100 * counts[cls] / most}%` })),
        make("span.count", {}, whole(counts[cls])),
      ]);
    };
    const drawn = defects.rows.length < all &&
      `, of which ${percent(defects.rows.length / all)} are drawn`;
    const where = this.#tier === TIER.screen
      ? "on the screen, between carriers"
      : "inside carriers";
    return [
      (counts[0] > 0 ? [0, ...CLASSES] : CLASSES).map(line),
      factList(
        ["Defects", `${whole(all)} ${where}`, drawn],
        ["V", `${whole(cut.potential)}, the sum of squared loads`],
      ),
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
    if (row < 0) {
      const advice = this.run.facts.identities > 0
        ? "Moving load twists a seam, which changes the class of the faces on its two sides. A face " +
          "whose class is not 0 is a defect. Click one on the sphere to see its life."
        : "This run has no tracked defects.";
      return fill(this.life, hint(advice));
    }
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

  /** Selects a defect, and goes to its tier, to a cut that has it, and to its place. */
  #visit(row) {
    const trail = this.run.trailOf(row);
    const stop = trail.find(({ cut }) => cut === this.choice.cut) ?? trail[0];
    if (this.tiers) this.tiers.children[this.run.lifeOf(row).tier].click();
    if (stop) this.choice.choose(stop.cut);
    this.#select(row);
    const point = stop?.point ?? this.run.birthplaceOf(row);
    if (point) this.globe.face(point);
  }

  #describe(row, cell) {
    if (row >= 0) {
      const life = this.run.lifeOf(row);
      return [`Defect #${life.id}, ${kindOf(this.run, life)}`, "Click for its life"];
    }
    if (cell < 0) return null;
    const name = this.level === this.run.level ? "Carrier" : "Cell";
    return [
      `${name} ${cell} of ${whole(countCells(this.level))}`,
      `Mean load ${this.globe.loads.means[cell].toFixed(3)}`,
    ];
  }
}
