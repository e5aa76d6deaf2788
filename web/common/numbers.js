// Small sums, and numbers as text.

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const largest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
export const smallest = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
export const range = (length) => Array.from({ length }, (_, index) => index);

/** The first place of `value` in a sorted array, or of the next value above it. */
export function lowerBound(sorted, value) {
  let low = 0, high = sorted.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const COMPACT = new Intl.NumberFormat("en-US", {
  notation: "compact",
  maximumSignificantDigits: 9,
});

export const whole = (value) => WHOLE.format(value).replace("-", "−");

export const signed = (value) => (value > 0 ? "+" : "") + whole(value);
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

export function bytes(count) {
  if (count < 1024) return `${whole(count)} B`;
  if (count < 1024 ** 2) return `${(count / 1024).toFixed(1)} KiB`;
  return `${(count / 1024 ** 2).toFixed(1)} MiB`;
}

/** At most `count` + 1 round numbers between two others, for an axis: whole ones by default. */
export function ticks(from, to, count, finest = 1) {
  const rough = Math.max((to - from) / Math.max(count, 1), finest);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((step) => step >= rough);
  const first = Math.ceil(from / step);
  return range(Math.floor(to / step) - first + 1).map((index) => (first + index) * step);
}

/** The same as {tick, label}. Labels are like 20K if all are whole thousands. */
export function labelledTicks(from, to, count) {
  const all = ticks(from, to, count);
  const format = all.every((tick) => tick % 1000 === 0) ? COMPACT : WHOLE;
  return all.map((tick) => ({ tick, label: format.format(tick) }));
}
