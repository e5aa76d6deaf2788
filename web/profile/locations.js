// Source locations, such as "linear.py:134:0 from model.py:16:0".

/** Stands between a place and its caller. */
const CALLED_FROM = " from ";

/** The place where an op is written, and then its callers. */
export const framesOf = ({ location }) => location.split(CALLED_FROM);
export const lineOf = (frame) => frame.replace(/(:\d+):\d+$/, "$1");
export const fileOf = (frame) => frame.replace(/(:\d+)+$/, "");

/** Leaves in the `location` of each item only the folders that tell its files from others. */
export function shortenLocations(items) {
  const files = [...new Set(items.flatMap(framesOf).map(fileOf))];
  const skipped = new Map(files.map((file) => {
    let start = file.lastIndexOf("/");
    const isShared = () =>
      files.some((other) => other !== file && other.endsWith(file.slice(start)));
    while (start > 0 && isShared()) start = file.lastIndexOf("/", start - 1);
    return [file, start + 1];
  }));
  const shorten = (frame) => frame.slice(skipped.get(fileOf(frame)));
  for (const item of items) item.location = framesOf(item).map(shorten).join(CALLED_FROM);
}

/**
 * Adds up the accounts of source ops into a row {place, cycles, own, critical} for each
 * `placeOf(frame)`. `own` counts the ops that are written there, and the others also all it calls.
 */
export function groupByPlace(sources, placeOf) {
  const rows = new Map();
  for (const [source, account] of sources) {
    const places = framesOf(source).map(placeOf);
    for (const place of new Set(places)) {
      if (!rows.has(place)) rows.set(place, { place, cycles: 0, own: 0, critical: {} });
      const row = rows.get(place);
      row.cycles += account.cycles;
      if (place === places[0]) row.own += account.cycles;
      for (const [doing, cycles] of Object.entries(account.critical)) {
        row.critical[doing] = (row.critical[doing] ?? 0) + cycles;
      }
    }
  }
  return [...rows.values()];
}
