// The sphere: loads as shades, and defects as markers.

import { handlePointer } from "common/dom.js";
import { clamp, range } from "common/numbers.js";
import { blend, channels, colour, Surface } from "common/surface.js";
import { explainOnHover } from "common/tooltip.js";
import { anglesOf, axesFacing, cellSide, dot } from "viewer/geometry.js";
import { traceMarker } from "viewer/kinds.js";
import { CellRaster } from "viewer/raster.js";

export const LOAD_COLOURS = ["empty", "full"];
const SHADES = 64;
/** More defects than this in view are drawn as dots. */
const MOST_MARKERS = 4000;
const PICK_RADIUS = 10;

export class Globe {
  longitude = 0.4;
  latitude = 0.35;
  zoom = 1;
  /** The mean loads of the cells of `level`, and the two that the ends of the scale stand for. */
  loads = { level: 0, means: [], least: 0, most: 1 };
  defects = { rows: [], kinds: [], points: [] };
  /** The kinds that are not drawn. */
  hidden = new Set();
  /** The chosen defect, its way since its birth, and its place on this cut if it has one. */
  trail = { row: -1, points: [], current: null };
  /** The chosen observer's place. */
  observer = null;
  #raster = null;
  #rasterKey = "";
  #shown = [];

  /** `describe` and `onPick` are given the row of a defect, or -1; `describe` also a cell. */
  constructor({ level, kinds }, { describe, onPick }) {
    this.runLevel = level;
    this.kinds = kinds;
    const label = "The sphere. Arrow keys turn it, and plus and minus zoom.";
    this.surface = new Surface("globe", label, "max(420px, 100vh - 232px)", () => this.#paint());
    const { canvas } = this.surface;
    canvas.tabIndex = 0;
    handlePointer(canvas, {
      onDrag: (dx, dy) => this.#turn(dx, dy),
      onClick: (x, y) => onPick(this.#defectAt(x, y)),
    });
    explainOnHover(canvas, (x, y) => describe(this.#defectAt(x, y), this.#cellAt(x, y)));
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoomBy(Math.exp(-clamp(event.deltaY, -60, 60) / 200));
    }, { passive: false });
    canvas.onkeydown = (event) => this.#press(event);
  }

  get #radius() {
    return this.zoom * (Math.min(this.surface.width, this.surface.height) / 2 - 8);
  }

  zoomBy(factor) {
    this.zoom = clamp(this.zoom * factor, 1, Math.max(4, 2 ** (this.runLevel - 1)));
    this.surface.redraw();
  }

  face(point) {
    [this.longitude, this.latitude] = anglesOf(point);
    this.surface.redraw();
  }

  #turn(dx, dy) {
    this.longitude -= dx / this.#radius / Math.max(Math.cos(this.latitude), 0.3);
    this.latitude = clamp(this.latitude + dy / this.#radius, -Math.PI / 2, Math.PI / 2);
    this.surface.redraw();
  }

  #press(event) {
    const STEP = 40;
    const action = {
      "ArrowLeft": () => this.#turn(STEP, 0),
      "ArrowRight": () => this.#turn(-STEP, 0),
      "ArrowUp": () => this.#turn(0, STEP),
      "ArrowDown": () => this.#turn(0, -STEP),
      "+": () => this.zoomBy(1.5),
      "-": () => this.zoomBy(1 / 1.5),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  }

  #cellAt(x, y) {
    return this.#raster?.cells[Math.floor(y) * this.#raster.width + Math.floor(x)] ?? -1;
  }

  #defectAt(x, y) {
    let nearest = -1, distance = PICK_RADIUS;
    for (const shown of this.#shown) {
      const own = Math.hypot(shown.x - x, shown.y - y);
      if (own < distance) [nearest, distance] = [shown.row, own];
    }
    return nearest;
  }

  /** A point's x and y on the canvas and its nearness, from 0 at the rim to 1; or null if it is on the far side. */
  #project(point) {
    const [right, up, out] = this.axes, { width, height } = this.surface, radius = this.#radius;
    const nearness = dot(out, point);
    if (nearness < 0) return null;
    return [width / 2 + radius * dot(right, point), height / 2 - radius * dot(up, point), nearness];
  }

  #paint() {
    const { surface } = this, { width, height, context } = surface;
    this.axes = axesFacing(this.longitude, this.latitude);
    this.#findShown();
    const image = this.#paintLoads(), asDots = this.#shown.length > MOST_MARKERS;
    if (asDots) this.#paintDots(image);
    surface.stretch(image, { left: 0, top: 0, right: width, bottom: height }, true);
    // The rim hides the stepped edge of the pixels.
    context.beginPath();
    context.arc(width / 2, height / 2, this.#radius, 0, 2 * Math.PI);
    Object.assign(context, { strokeStyle: colour("muted"), lineWidth: 1.5 });
    context.stroke();
    if (!asDots) this.#paintMarkers(this.#shown);
    this.#paintChosen();
  }

  #findShown() {
    const { rows, kinds, points } = this.defects, { width, height } = this.surface;
    const point = [0, 0, 0];
    this.#shown = [];
    rows.forEach((row, index) => {
      for (let axis = 0; axis < 3; axis++) point[axis] = points[3 * index + axis];
      const place = this.#project(point), kind = kinds[index];
      if (!place || this.hidden.has(kind)) return;
      const [x, y, nearness] = place;
      if (x >= 0 && y >= 0 && x < width - 1 && y < height - 1) {
        this.#shown.push({ row, kind, x, y, nearness });
      }
    });
  }

  #paintLoads() {
    const { width, height } = this.surface, { level, means, least, most } = this.loads;
    const key = String([width, height, this.zoom, this.longitude, this.latitude, level]);
    if (key !== this.#rasterKey) {
      this.#raster = new CellRaster(width, height, this.#radius, this.axes, level);
    }
    this.#rasterKey = key;

    const image = new ImageData(width, height), pixels = new Uint32Array(image.data.buffer);
    const palette = toPixels(
      range(SHADES).map((shade) => blend(shade / (SHADES - 1), LOAD_COLOURS)),
    );
    const [border] = toPixels([channels("card")]), { cells } = this.#raster;
    const scale = (SHADES - 1) / (most - least), hasBorders = this.#radius * cellSide(level) > 28;
    for (let pixel = 0; pixel < cells.length; pixel++) {
      const cell = cells[pixel];
      if (cell < 0) continue;
      const isBorder = hasBorders && (cells[pixel + 1] !== cell || cells[pixel + width] !== cell);
      pixels[pixel] = isBorder
        ? border
        : palette[clamp(Math.round((means[cell] - least) * scale), 0, SHADES - 1)];
    }
    return image;
  }

  #paintDots(image) {
    const pixels = new Uint32Array(image.data.buffer), { width } = image;
    const colours = toPixels(this.kinds.map((kind) => channels(kind.colour)));
    for (const { kind, x, y } of this.#shown) {
      const pixel = Math.floor(y) * width + Math.floor(x);
      const own = colours[this.kinds.indexOf(kind)];
      pixels.fill(own, pixel, pixel + 2).fill(own, pixel + width, pixel + width + 2);
    }
  }

  /** The fewer they are, the larger. */
  #paintMarkers(defects) {
    const { context, height } = this.surface;
    const radius = clamp(0.16 * height / Math.sqrt(defects.length), 2, 7);
    Object.assign(context, {
      strokeStyle: colour("card"),
      lineWidth: radius / 4,
      lineJoin: "round",
    });
    for (const { kind, x, y, nearness } of defects) {
      context.beginPath();
      traceMarker(context, kind, x, y, radius * (0.45 + 0.65 * Math.sqrt(nearness)));
      context.fillStyle = colour(kind.colour);
      context.fill();
      if (radius >= 3) context.stroke();
    }
  }

  #paintChosen() {
    const { surface } = this;
    const outlined = (points) => {
      surface.line("card", points, { width: 5 });
      surface.line("text", points, { width: 2 });
    };
    const ring = (point, radius, corners) => {
      const place = point && this.#project(point);
      if (!place) return;
      const angles = range(corners + 1).map((index) => 2 * Math.PI * (index + 0.5) / corners);
      outlined(
        angles.map((
          angle,
        ) => [place[0] + radius * Math.cos(angle), place[1] + radius * Math.sin(angle)]),
      );
    };
    outlined(this.trail.points.map((point) => this.#project(point)).filter(Boolean));
    ring(this.trail.points[0], 3, 12);
    const chosen = this.#shown.filter(({ row }) => row === this.trail.row);
    this.#paintMarkers(chosen);
    ring(this.trail.current, 13, 32);
    ring(this.observer, 15, 4);
  }
}

/** Opaque pixels, as ImageData holds them, from colours given as channels. */
function toPixels(colours) {
  return new Uint32Array(Uint8Array.from(colours.flatMap((rgb) => [...rgb, 255])).buffer);
}
