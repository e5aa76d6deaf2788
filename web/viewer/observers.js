// What one carrier sees: the patch around it, and the tape of its own attempts.

import { address } from "common/address.js";
import { card, fill, hint, link, make, menu } from "common/dom.js";
import { counted, whole } from "common/numbers.js";
import { centreOf } from "viewer/geometry.js";
import { Patch } from "viewer/patch.js";
import { Tape } from "viewer/tape.js";

export function buildObservers(run, choice, tabs) {
  const { observers } = run.facts, patch = new Patch(run);
  const choose = (values) => {
    for (const [name, value] of Object.entries(values)) address.set(name, value);
    update();
  };
  const tape = new Tape(run, (tick) => choose({ tick }));
  const summary = make("p", { id: "observer-summary" });
  const picker = menu(
    "observer",
    observers.map(({ carrier }) => `Carrier ${carrier}`),
    (index) => choose({ observer: observers[index].carrier, tick: null }),
  );

  function update() {
    const isChosen = ({ carrier }) => carrier === address.get("observer");
    const index = picker.selectedIndex = Math.max(observers.findIndex(isChosen), 0);
    const { carrier, role, ticks, patchCells } = observers[index];
    const get = (name) => run.column(`observer.${index}.${name}`),
      centre = centreOf(carrier, run.level);
    patch.show(get, centre, choice.cut);
    tape.show(get, choice.cut, address.get("tick"));
    const clock = get("cutTicks")[choice.cut.index];
    fill(summary, [
      `On this cut its clock reads ${whole(clock)} of ${counted(ticks, "tick")}. `,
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
      card("Tape", tape.controls, [
        hint(
          "Its clock ticks at each attempt on one of its 33 seams. Those deeper than the cut are ",
          "faded. Click to list the attempts up to a tick.",
        ),
        tape.content,
      ]),
    ]),
  ];
  return { content };
}
