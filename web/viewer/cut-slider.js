// The choice of a cut, which all tabs share.

import { address } from "common/address.js";
import { make } from "common/dom.js";

const MILLISECONDS_PER_CUT = 300;

export class CutChoice {
  #listeners = [];
  #timer = 0;

  /** It is at the end of the run, unless the address has another cut. */
  constructor(cuts) {
    this.cuts = cuts;
    address.follow(() =>
      this.choose(cuts.find(({ number }) => number === address.get("cut")) ?? cuts.at(-1))
    );
  }

  /** Calls `listener` with the cut now, and after every change. */
  follow(listener) {
    this.#listeners.push(listener);
    listener(this.cut);
  }

  choose(cut) {
    this.#pause();
    this.#move(cut);
  }

  #move(cut) {
    const isEnd = cut === this.cuts.at(-1);
    this.cut = cut;
    address.set("cut", isEnd ? null : cut.number);
    if (isEnd) this.#pause();
    for (const listener of this.#listeners) listener(cut);
  }

  #pause() {
    clearInterval(this.#timer);
    this.#timer = 0;
  }

  #togglePlaying() {
    if (this.#timer) return this.choose(this.cut);
    this.#timer = setInterval(
      () => this.#move(this.cuts[this.cut.index + 1]),
      MILLISECONDS_PER_CUT,
    );
    this.#move(this.cut === this.cuts.at(-1) ? this.cuts[0] : this.cut);
  }

  makeSlider(id) {
    const slider = make("input", {
      id,
      type: "range",
      max: this.cuts.length - 1,
      ariaLabel: "Cut",
    });
    slider.oninput = () => this.choose(this.cuts[slider.valueAsNumber]);
    const play = make("button", { onclick: () => this.#togglePlaying() });
    const name = make("output", { id: `${id}-name` });
    this.follow((cut) => {
      slider.value = cut.index;
      name.textContent = slider.ariaValueText = cut.name;
      play.textContent = this.#timer ? "Pause" : "Play";
    });
    return make("div.slider", {}, play, slider, name);
  }
}
