// What one carrier sees: the patch around it, and the tape of its own attempts.

import { card, explainOnHover, fill, hint, link, make, menu, rampLegend } from "common/dom.js";
import { clamp, counted, largest, range, signed, smallest, whole } from "common/numbers.js";
import { blend, colour, cssColour, Surface } from "common/surface.js";
import { numberColumn, table, textColumn } from "common/table.js";
import { anglesOf, axesFacing, centreOf, cornersOf, dot } from "viewer/geometry.js";

const PORTS = 12;
const OWN_SEAMS = 30;
const TICKS_LISTED = 10;
/** Cells that reach further round the sphere than this, in radians, would be torn by the map. */
const FURTHEST = 2.5;

/** A flat map of the carriers near an observer, which keeps distances from it. */
class Patch {
  constructor(run) {
    this.run = run;
    this.surface = new Surface(
      "patch",
      "The loads around the observer",
      "420px",
      (context) => this.#paint(context),
    );
    this.legend = make("div");
    explainOnHover(this.surface.canvas, (x, y) => {
      const { context } = this.surface, ratio = devicePixelRatio;
      const found = this.cells.find(({ path }) =>
        path && context.isPointInPath(path, x * ratio, y * ratio)
      );
      return found &&
        [`Carrier ${found.carrier}`, `Load ${this.loads[found.index]} on its ${PORTS} ports`];
    });
  }

  show(get, centre, cut) {
    const [right, up, out] = axesFacing(...anglesOf(centre));
    const flatten = (point) => {
      const angle = Math.acos(clamp(dot(out, point), -1, 1)), stretch = angle / Math.sin(angle);
      return { angle, x: stretch * dot(right, point), y: -stretch * dot(up, point) };
    };
    const carriers = get("cells"), all = get("patchLoads");
    this.cells = Array.from(carriers, (carrier, index) => {
      return {
        carrier,
        index,
        corners: cornersOf(carrier, this.run.level).map(flatten),
        path: null,
      };
    }).filter(({ corners }) => corners.every(({ angle }) => angle < FURTHEST));
    this.loads = all.subarray(cut.index * carriers.length, (cut.index + 1) * carriers.length);
    this.least = smallest(this.loads);
    this.most = largest(this.loads);
    fill(this.legend, rampLegend("Load of a carrier", whole(this.least), whole(this.most)));
    this.surface.redraw();
  }

  #paint(context) {
    const { width, height } = this.surface;
    const reach = largest(this.cells.flatMap(({ corners }) => corners.map(({ angle }) => angle)));
    const scale = (Math.min(width, height) / 2 - 4) / reach;
    Object.assign(context, { strokeStyle: colour("card"), lineWidth: 1, lineJoin: "round" });
    for (const cell of this.cells) {
      cell.path = new Path2D();
      for (const { x, y } of cell.corners) {
        cell.path.lineTo(width / 2 + scale * x, height / 2 + scale * y);
      }
      cell.path.closePath();
      context.fillStyle = cssColour(
        blend((this.loads[cell.index] - this.least) / (this.most - this.least || 1)),
      );
      context.fill(cell.path);
      context.stroke(cell.path);
    }
    Object.assign(context, { strokeStyle: colour("orange"), lineWidth: 3 });
    if (this.cells.length) context.stroke(this.cells[0].path);
  }
}

/** The load of each port by tick, and a list of the attempts around one tick. */
class Tape {
  constructor(run) {
    this.run = run;
    this.surface = new Surface(
      "tape",
      "The loads of the ports by tick",
      "190px",
      () => this.#paint(),
    );
    this.legend = make("div");
    this.list = make("div", { id: "attempts" });
    const { canvas } = this.surface;
    canvas.style.cursor = "pointer";
    canvas.onclick = (event) => this.#goTo(this.#tickAt(event.offsetX));
    explainOnHover(canvas, (x) => {
      const tick = this.#tickAt(x);
      return [`After tick ${whole(tick)}`, `Loads ${this.#loadsAfter(tick).join(" ")}`];
    });
  }

  show(get, tick) {
    this.get = get;
    this.ticks = get("sweep").length;
    this.least = smallest(get("loads"));
    this.most = largest(get("loads"));
    fill(this.legend, rampLegend("Load of a port", whole(this.least), whole(this.most)));
    this.#goTo(tick);
  }

  get #frame() {
    return { left: 36, top: 6, right: this.surface.width - 2, bottom: this.surface.height - 36 };
  }

  #tickAt(x) {
    const { left, right } = this.#frame;
    return clamp(Math.floor((x - left) / (right - left) * (this.ticks + 1)), 0, this.ticks);
  }

  #loadsAfter(tick) {
    return this.get("loads").subarray(tick * PORTS, (tick + 1) * PORTS);
  }

  /** Lists the attempts up to a tick. Row n of the tape is tick n + 1. */
  #goTo(tick) {
    this.tick = Math.min(tick, this.ticks);
    const first = Math.max(this.tick - TICKS_LISTED, 0),
      of = (name) => (row) => this.get(name)[row];
    const seam = (row) => {
      const slot = of("slot")(row);
      return slot < OWN_SEAMS
        ? `own ${slot}`
        : `glue ${slot - OWN_SEAMS}, end ${"ab"[of("end")(row)]}`;
    };
    const columns = [
      numberColumn("Tick", (row) => row + 1),
      numberColumn("Sweep", of("sweep")),
      numberColumn("Depth", of("depth")),
      textColumn("Seam", seam),
      numberColumn("Coin", of("coin")),
      numberColumn("Current", of("current"), {
        format: signed,
        help: "The load that moved from end a to b",
      }),
      numberColumn("Twist", of("twist"), {
        format: (twist) => signed(twist) + (twist < 0 && !this.run.hasCharges ? " blocked" : ""),
        help: "The change of the seam's link",
      }),
      textColumn("Loads after it", (row) => this.#loadsAfter(row + 1).join(" ")),
    ];
    fill(
      this.list,
      table(columns, range(Math.min(TICKS_LISTED, this.ticks)).map((row) => first + row)),
    );
    this.surface.redraw();
  }

  #paint() {
    const { surface } = this, frame = this.#frame, loads = this.get("loads");
    const width = Math.max(Math.round(frame.right - frame.left), 1),
      image = new ImageData(width, PORTS);
    for (let x = 0; x < width; x++) {
      const tick = this.#tickAt(frame.left + x);
      for (let port = 0; port < PORTS; port++) {
        const share = (loads[tick * PORTS + port] - this.least) / (this.most - this.least || 1);
        image.data.set([...blend(share), 255], 4 * (port * width + x));
      }
    }
    surface.stretch(image, frame);
    for (const port of [0, 4, 8, 11]) {
      const y = frame.top + (port + 0.5) / PORTS * (frame.bottom - frame.top);
      surface.text(String(port), frame.left - 5, y, { align: "right" });
    }
    const x = frame.left + (this.tick + 0.5) / (this.ticks + 1) * width;
    surface.line("orange", [[x, 0], [x, frame.bottom]], { width: 3 });
    surface.sideLabel(frame, "port");
    surface.bottomAxis(frame, 0, this.ticks + 1, "ticks of the observer's own clock");
  }
}

export function buildObservers(run, choice, tabs) {
  const { observers } = run.facts, patch = new Patch(run), tape = new Tape(run);
  const summary = make("p", { id: "observer-summary" });
  const picker = menu("observer", observers.map(({ carrier }) => `Carrier ${carrier}`), update);

  function update() {
    const index = picker.selectedIndex, { carrier, role, ticks, patchCells } = observers[index];
    const get = (name) => run.column(`observer.${index}.${name}`),
      centre = centreOf(carrier, run.level);
    const tick = get("cutTicks")[choice.cut.index];
    patch.show(get, centre, choice.cut);
    tape.show(get, tick);
    fill(summary, [
      `On this cut its clock reads ${whole(tick)} of ${counted(ticks, "tick")}. `,
      `Its patch has ${counted(patchCells, "carrier")}. `,
      make("span.muted", {}, `Role: ${role}. `),
      link("Show on the sphere", () => tabs.open("sphere").showObserver(centre)),
    ]);
  }

  choice.follow(update);
  const content = [
    card("Observer", picker, summary, choice.makeSlider("observer-cut")),
    make("div.observer", {}, [
      card("Patch", null, [
        hint("The carriers around the observer, which is outlined, on this cut."),
        patch.surface.canvas,
        patch.legend,
      ]),
      card("Tape", null, [
        hint(
          "Its clock ticks at each attempt on one of its 33 seams. Click to list those up to a tick.",
        ),
        tape.surface.canvas,
        tape.legend,
        tape.list,
      ]),
    ]),
  ];
  return { content };
}
