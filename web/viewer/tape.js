// The load of each of an observer's ports by tick, and a list of some of its attempts.
//
// Row n of the tape is tick n + 1. Ticks follow the schedule, in which a deep attempt may come
// before a shallow one on other ports. So a cut is no stretch of the tape, but a choice of its rows.

import { fill, labelled, link, make, NumberBox, rampLegend } from "common/dom.js";
import { clamp, counted, largest, range, signed, smallest, whole } from "common/numbers.js";
import { blend, Surface } from "common/surface.js";
import { numberColumn, table, textColumn } from "common/table.js";
import { explainOnHover } from "common/tooltip.js";
import { PORTS } from "viewer/model.js";

const OWN_SEAMS = 30;
const TICKS_LISTED = 10;
/** How much shows of a tick that is not on the cut, from 0 to 255. */
const FADED = 70;

const spell = (loads) => Array.from(loads, whole).join(" ");

export class Tape {
  /** Null while the list is of the cut. */
  #tick = null;

  /** `onTick` is given the tick that the reader chooses, or null for the cut. */
  constructor(run, onTick) {
    this.run = run;
    this.onTick = onTick;
    this.surface = new Surface(
      "tape",
      "The loads of the ports by tick",
      "190px",
      () => this.#paint(),
    );
    this.box = new NumberBox("tick", onTick);
    this.controls = labelled("Tick", this.box.input);
    this.legend = make("div");
    this.caption = make("p", { id: "attempts-caption" });
    this.list = make("div", { id: "attempts" });
    const { canvas } = this.surface;
    this.content = [canvas, this.legend, this.caption, this.list];
    canvas.style.cursor = "pointer";
    canvas.onclick = (event) => onTick(this.#tickAt(event.offsetX));
    explainOnHover(canvas, (x) => {
      const tick = this.#tickAt(x);
      return [
        `After tick ${whole(tick)}`,
        `Loads ${spell(this.#loadsAfter(tick))}`,
        !this.#isOnCut(tick) && "It is deeper than this cut",
      ];
    });
  }

  show(get, cut, tick) {
    this.get = get;
    this.cut = cut;
    this.ticks = get("sweep").length;
    this.#tick = tick === null ? null : Math.min(tick, this.ticks);
    this.least = smallest(get("loads"));
    this.most = largest(get("loads"));
    this.box.show(this.#tick, this.ticks);
    fill(this.legend, rampLegend("Load of a port", whole(this.least), whole(this.most)));
    if (this.#tick === null) this.#listCut();
    else this.#listUpToTick();
    this.surface.redraw();
  }

  get #frame() {
    return { left: 36, top: 6, right: this.surface.width - 2, bottom: this.surface.height - 36 };
  }

  #tickAt(x) {
    const { left, right } = this.#frame;
    return clamp(Math.floor((x - left) / (right - left) * (this.ticks + 1)), 0, this.ticks);
  }

  #isOnCut(tick) {
    return tick === 0 || this.cut.depth === null || this.get("depth")[tick - 1] <= this.cut.depth;
  }

  #loadsAfter(tick) {
    return this.get("loads").subarray(tick * PORTS, (tick + 1) * PORTS);
  }

  /** The loads in the list are what the attempts of the cut alone have made of them. */
  #listCut() {
    let loads = this.#loadsAfter(0);
    const attempts = range(this.ticks).filter((row) => this.#isOnCut(row + 1)).map((row) => {
      const before = this.#loadsAfter(row), after = this.#loadsAfter(row + 1);
      loads = loads.map((load, port) => load + after[port] - before[port]);
      return { row, loads };
    });
    const all = this.get("cutTicks")[this.cut.index];
    const held = attempts.length < all ? `, of which this page has ${whole(attempts.length)}` : "";
    fill(this.caption, `This cut has ${counted(all, "attempt")} of the observer's${held}. `);
    this.#list(attempts.slice(-TICKS_LISTED));
  }

  #listUpToTick() {
    const first = Math.max(this.#tick - TICKS_LISTED, 0);
    const rows = range(this.#tick - first).map((index) => first + index);
    fill(this.caption, [
      `Up to tick ${whole(this.#tick)}, whatever their depth. `,
      link("Back to the cut", () => this.onTick(null)),
    ]);
    this.#list(rows.map((row) => ({ row, loads: this.#loadsAfter(row + 1) })));
  }

  #list(attempts) {
    const of = (name) => ({ row }) => this.get(name)[row];
    const seam = (attempt) => {
      const slot = of("slot")(attempt);
      return slot < OWN_SEAMS
        ? `own ${slot}`
        : `glue ${slot - OWN_SEAMS}, end ${"ab"[of("end")(attempt)]}`;
    };
    const twist = this.run.hasCharges
      ? { format: signed, help: "The change of the seam's offset" }
      : {
        // The file negates a twist that was blocked.
        format: (twist) => signed(Math.abs(twist)) + (twist < 0 ? " blocked" : ""),
        help: "The change of the seam's link, modulo 6",
      };
    const columns = [
      numberColumn("Tick", ({ row }) => row + 1),
      numberColumn("Sweep", of("sweep")),
      numberColumn("Depth", of("depth")),
      textColumn("Seam", seam),
      numberColumn("Coin", of("coin")),
      numberColumn("Current", of("current"), {
        format: signed,
        help: "The load that moved from end a to b",
      }),
      numberColumn("Twist", of("twist"), twist),
      textColumn("Loads after it", ({ loads }) => spell(loads)),
    ];
    fill(this.list, attempts.length > 0 && table(columns, attempts));
  }

  #paint() {
    const { surface } = this, frame = this.#frame, loads = this.get("loads");
    const width = Math.max(Math.round(frame.right - frame.left), 1),
      image = new ImageData(width, PORTS);
    for (let x = 0; x < width; x++) {
      const tick = this.#tickAt(frame.left + x), opacity = this.#isOnCut(tick) ? 255 : FADED;
      for (let port = 0; port < PORTS; port++) {
        const share = (loads[tick * PORTS + port] - this.least) / (this.most - this.least || 1);
        image.data.set([...blend(share), opacity], 4 * (port * width + x));
      }
    }
    surface.stretch(image, frame);
    for (const port of [0, 4, 8, 11]) {
      const y = frame.top + (port + 0.5) / PORTS * (frame.bottom - frame.top);
      surface.text(String(port), frame.left - 5, y, { align: "right" });
    }
    if (this.#tick !== null) {
      const x = frame.left + (this.#tick + 0.5) / (this.ticks + 1) * width;
      surface.line("orange", [[x, 0], [x, frame.bottom]], { width: 3 });
    }
    surface.sideLabel(frame, "port");
    surface.bottomAxis(frame, 0, this.ticks + 1, "ticks of the observer's own clock");
  }
}
