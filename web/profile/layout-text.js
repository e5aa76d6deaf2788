// Reads a tensor's type as the IR prints it. docs/reference/mid.md has the syntax of its layout.

import { largest, sum } from "common/numbers.js";

const TYPE = /^tensor<(?:\d+x)*(\w+), #mid\.layout<\[(.*?)\], (transposed )?([a-z_]+)/;
const REPLICAS = /, (copies|spread) (?:(\d+) by|\[(.*?)\])/;

/** The extents of the shards along one dimension, from a list such as "3 * 48, 32". */
const readExtents = (list) =>
  list.split(", ").flatMap((run) => {
    const [extent, count = 1] = run.split(" * ").map(Number).reverse();
    return Array(count).fill(extent);
  });

/** Gives the facts that a binding has too, or null for text that is no such type. */
export function readLayout(text) {
  const [, type, lists, transposed, order] = TYPE.exec(text) ?? [];
  if (!type) return null;
  const dims = [...lists.matchAll(/\[(.*?)\]/g)].map(([, list]) => readExtents(list));
  const [, kind, count = 1, offsets] = REPLICAS.exec(text) ?? [];
  return {
    type,
    shape: dims.map(sum),
    grid: dims.map((extents) => extents.length),
    shard: dims.map(largest),
    order: order.replace("_", "-"),
    transposed: Boolean(transposed),
    replicas: offsets?.split(",").length ?? Number(count),
    spread: kind === "spread",
    members: 1,
  };
}
