// A chart with a line for each tile and time running to the right, which zooms both ways.

import { handlePointer, make } from "common/dom.js";
import { clamp, ticks } from "common/numbers.js";
import { channels, Surface } from "common/surface.js";
import { explainOnHover } from "common/tooltip.js";

/** The part of [0, limit) that is in view. */
class Interval {
  constructor(limit, shortest) {
    this.limit = limit;
    this.shortest = Math.min(shortest, limit);
    this.from = 0;
    this.size = limit;
  }

  get to() {
    return this.from + this.size;
  }

  set(from, size) {
    this.size = clamp(size, this.shortest, this.limit);
    this.from = clamp(from, 0, this.limit - this.size);
  }

  /** Magnifies, keeping in place what is `share` of the way across. */
  zoom(factor, share = 0.5) {
    const size = clamp(this.size / factor, this.shortest, this.limit);
    this.set(this.from + share * (this.size - size), size);
  }
}

/** The times and tiles that one or more charts show. */
export class Viewport {
  surfaces = [];

  constructor(cycles, tiles) {
    this.time = new Interval(Math.max(cycles, 1), 20);
    this.tiles = new Interval(tiles, 8);
  }

  change(how) {
    how();
    for (const surface of this.surfaces) surface.redraw();
  }

  makeControls() {
    const button = (text, title, how) =>
      make("button", { title, ariaLabel: title, onclick: () => this.change(how) }, text);
    const pair = (name, interval) =>
      make("span.zoom", {}, [
        make("span.muted", {}, name),
        button("−", `Zoom out of ${name.toLowerCase()}`, () => interval.zoom(1 / 2)),
        button("+", `Zoom in on ${name.toLowerCase()}`, () => interval.zoom(2)),
      ]);
    const reset = () => [this.time, this.tiles].forEach((interval) => interval.set(0, Infinity));
    return make("div.row", {}, [
      pair("Time", this.time),
      pair("Tiles", this.tiles),
      button("Reset", "Reset the zoom", reset),
    ]);
  }
}

/**
 * Paints spans as the mean colour of all that falls on each pixel, so that thin ones neither vanish
 * nor cover others. A span costs the same however long it is: it only marks where a colour starts
 * and ends, and one pass then adds up the line.
 */
function paintSpans(image, { time, tiles }, background, forEachSpan) {
  const { width, height, data } = image, base = channels(background), tints = new Map();
  const edges = new Float32Array(3 * (width + 2)), scale = width / time.size;
  const mark = (when, tint, sign) => {
    const x = clamp((when - time.from) * scale, 0, width), pixel = Math.floor(x), rest = x - pixel;
    for (let c = 0; c < 3; c++) {
      edges[3 * pixel + c] += sign * tint[c] * (1 - rest);
      edges[3 * pixel + 3 + c] += sign * tint[c] * rest;
    }
  };
  const paint = (start, end, name) => {
    if (end <= time.from || start >= time.to) return;
    if (!tints.has(name)) tints.set(name, channels(name).map((value, c) => value - base[c]));
    mark(start, tints.get(name), 1);
    mark(end, tints.get(name), -1);
  };

  const tileAt = (y) => Math.floor(tiles.from + y / height * tiles.size);
  for (let y = 0; y < height; y++) {
    const first = tileAt(y), count = Math.max(tileAt(y + 1) - first, 1), line = 4 * width * y;
    if (y > 0 && tileAt(y - 1) === first && count === 1) {
      data.copyWithin(line, line - 4 * width, line);
      continue;
    }
    edges.fill(0);
    for (let tile = first; tile < first + count; tile++) forEachSpan(tile, paint);
    for (let c = 0; c < 3; c++) {
      for (let x = 0, total = 0; x < width; x++) {
        total += edges[3 * x + c];
        data[line + 4 * x + c] = base[c] + total / count;
      }
    }
    for (let x = 0; x < width; x++) data[line + 4 * x + 3] = 255;
  }
}

export class TileChart {
  /**
   * `forEachSpan(tile, paint)` calls `paint(start, end, colour)` for spans that do not overlap.
   * `decorate(chart)` draws over them and in the `headroom` above. `describe` and `onClick` are
   * given a time and a tile, which is -1 in the headroom.
   */
  constructor(viewport, options) {
    this.viewport = viewport;
    this.options = options;
    this.surface = new Surface(options.id, options.label, options.height, () => this.#paint());
    this.canvas = this.surface.canvas;
    viewport.surfaces.push(this.surface);
    this.#listen();
  }

  get frame() {
    const { width, height } = this.surface;
    return { left: 52, top: this.options.headroom, right: width - 1, bottom: height - 36 };
  }

  xOf(time) {
    const { left, right } = this.frame, { from, size } = this.viewport.time;
    return left + (time - from) / size * (right - left);
  }

  yOf(tile) {
    const { top, bottom } = this.frame, { from, size } = this.viewport.tiles;
    return top + (tile - from) / size * (bottom - top);
  }

  #shares(x, y) {
    const { left, top, right, bottom } = this.frame;
    return [(x - left) / (right - left), (y - top) / (bottom - top)];
  }

  /** Calls `use(time, tile)` if a point is on the chart or above it. */
  #at(x, y, use) {
    const [across, down] = this.#shares(x, y), { time, tiles } = this.viewport;
    if (across < 0 || across >= 1 || down >= 1) return null;
    return use(
      time.from + across * time.size,
      down < 0 ? -1 : Math.floor(tiles.from + down * tiles.size),
    );
  }

  #listen() {
    const { canvas, viewport, options } = this, { time, tiles } = viewport;
    const pan = (dx, dy) =>
      viewport.change(() => {
        const { left, top, right, bottom } = this.frame;
        time.set(time.from - dx / (right - left) * time.size, time.size);
        tiles.set(tiles.from - dy / (bottom - top) * tiles.size, tiles.size);
      });
    canvas.classList.add("draggable");
    explainOnHover(canvas, (x, y) => this.#at(x, y, options.describe));
    handlePointer(canvas, { onDrag: pan, onClick: (x, y) => this.#at(x, y, options.onClick) });
    // A plain scroll is left to the page. A pinch arrives as a scroll with Ctrl.
    canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey && !event.shiftKey) return;
      event.preventDefault();
      const [across, down] = this.#shares(event.offsetX, event.offsetY);
      const factor = Math.exp(-clamp(event.deltaY || event.deltaX, -40, 40) / 100);
      viewport.change(() => event.shiftKey ? tiles.zoom(factor, down) : time.zoom(factor, across));
    }, { passive: false });
  }

  #paint() {
    const { surface, frame, viewport, options } = this, { time, tiles } = viewport;
    const pixels = (length) => Math.max(Math.round(length * devicePixelRatio), 1);
    const image = new ImageData(pixels(frame.right - frame.left), pixels(frame.bottom - frame.top));
    paintSpans(image, viewport, options.background, options.forEachSpan);
    surface.stretch(image, frame);

    surface.clipped({ ...frame, top: 0 }, () => {
      const hasRoom = this.yOf(1) - this.yOf(0) >= 6;
      for (let tile = Math.ceil(tiles.from); hasRoom && tile < tiles.to; tile++) {
        surface.box("card", frame.left, Math.round(this.yOf(tile)), frame.right, 1);
      }
      options.decorate(this);
    });
    for (const tile of ticks(tiles.from, tiles.to - 1, (frame.bottom - frame.top) / 32)) {
      surface.text(String(tile), frame.left - 6, this.yOf(tile + 0.5), { align: "right" });
    }
    surface.sideLabel(frame, "tile");
    surface.bottomAxis(frame, time.from, time.to, options.axis);
  }
}
