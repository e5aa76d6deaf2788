// A table that sorts by any column.

import { fill, link, make } from "common/dom.js";
import { whole } from "common/numbers.js";

const FIRST_ROWS = 200;

/** A column of text. `show` may give nodes in its place. */
export const textColumn = (title, get, show = get) => ({ title, get, show, isNumber: false });

/** A column of numbers, any of which may be null. */
export function numberColumn(title, get, { format = whole, help = "" } = {}) {
  const show = (row) => get(row) === null ? "–" : format(get(row));
  return { title, get, show, help, isNumber: true };
}

const collator = new Intl.Collator("en", { numeric: true });

function compare(a, b) {
  return typeof a === "string" ? collator.compare(a, b) : (a ?? -Infinity) - (b ?? -Infinity) || 0;
}

/** At first the rows fall by the column titled `sortBy`, or keep their order. */
export function table(columns, rows, { sortBy = "", onSelect = null, selected = null } = {}) {
  let key = columns.find((column) => column.title === sortBy), falling = true;
  let most = FIRST_ROWS;
  const body = make("tbody"), footer = make("p");
  const cell = (tag, column, ...content) =>
    make(column.isNumber ? `${tag}.number` : tag, {}, content);

  const headings = columns.map((column) => {
    const sort = () => {
      falling = column === key ? !falling : column.isNumber;
      key = column;
      update();
    };
    return Object.assign(cell("th", column, link(column.title, sort)), {
      title: column.help ?? "",
    });
  });

  function makeRow(row) {
    const line = make("tr", {}, columns.map((column) => cell("td", column, column.show(row))));
    if (!onSelect) return line;
    line.tabIndex = 0;
    line.ariaCurrent = String(row === selected);
    line.onkeydown = ({ key }) => {
      if (key === "Enter") line.click();
    };
    line.onclick = () => {
      selected = row;
      for (const other of body.rows) other.ariaCurrent = String(other === line);
      onSelect(row);
    };
    return line;
  }

  function showAll() {
    most = rows.length;
    update();
  }

  function update() {
    const order = (a, b) => key ? (falling ? -1 : 1) * compare(key.get(a), key.get(b)) : 0;
    const direction = falling ? "descending" : "ascending";
    headings.forEach((heading, index) =>
      heading.ariaSort = columns[index] === key ? direction : null
    );
    fill(body, rows.toSorted(order).slice(0, most).map(makeRow));
    fill(footer, rows.length > most && link(`Show all ${whole(rows.length)} rows`, showAll));
  }

  update();
  const head = make("thead", {}, make("tr", {}, headings));
  return make("div.table", {}, make("table", {}, head, body), footer);
}
