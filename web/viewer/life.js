// The story of one defect.

import { factList, link, make } from "common/dom.js";
import { counted, whole } from "common/numbers.js";
import { marker } from "viewer/kinds.js";
import { TIER } from "viewer/model.js";

/** By the catalogue's `cause`. */
const ENDINGS = [null, "annihilated", "fused", "split", "exchanged"];

const when = ({ sweep, depth }) => `(sweep ${whole(sweep)}, depth ${whole(depth)})`;

function describeBirth({ birth, parents }) {
  if (birth.sweep < 0) return "with the prepared state";
  return `${["in a pair", "from a split", "from two defects"][parents.length]} ${when(birth)}`;
}

/** `onDefect` is given the row of a relative that is clicked, and `onCut` a cut. */
export function describeLife(run, row, { onDefect, onCut }) {
  const life = run.lifeOf(row), trail = run.trailOf(row);
  const relative = (id) => {
    const other = run.rowOf(id);
    if (other < 0) return make("span.kin", { title: "It is not in this page" }, `#${id}`);
    return make(
      "span.kin",
      {},
      marker(run.lifeOf(other).kind),
      link(`#${id}`, () => onDefect(other)),
    );
  };
  const kin = (ids) => ids.length ? ids.map((id) => [relative(id), " "]) : "none";
  const cutLink = ({ cut }) =>
    link(cut.depth === null ? "the end" : `cut ${cut.number}`, () => onCut(cut));
  const seen = trail.length > 1
    ? [cutLink(trail[0]), " to ", cutLink(trail.at(-1))]
    : trail.map(cutLink);
  const tier = life.tier === TIER.screen ? "on the screen" : "inside a carrier";
  return [
    make("h3", {}, marker(life.kind), `Defect #${life.id}: ${life.kindName}, ${tier}`),
    factList(
      ["Born", describeBirth(life)],
      ["Moved", counted(life.hops, "hop")],
      ["Fate", life.cause ? `${ENDINGS[life.cause]} ${when(life.death)}` : "alive at the end"],
      // A run keeps one partner: at first the twin, and from its end on the other party to that.
      life.partners.length > 0 && [life.cause ? "Ended with" : "Twin", kin(life.partners)],
      ["Parents", kin(life.parents)],
      ["Children", kin(life.children)],
      ["Seen on", trail.length ? seen : "none of this page's cuts"],
    ),
  ];
}
