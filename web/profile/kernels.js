// The kernels: where each comes from, and its machine code.

import { card, code, factList, fill, hint, legend, link, make } from "common/dom.js";
import { bytes, counted, whole } from "common/numbers.js";
import { numberColumn, table, textColumn } from "common/table.js";

const hex = (address) => `0x${address.toString(16)}`;

/** Cuts a listing into the bodies of its `rpt` loops, and what lies between them. */
function groupByLoop(listing) {
  const groups = [];
  for (const line of listing) {
    if (groups.at(-1)?.[0].isRepeated !== line.isRepeated) groups.push([]);
    groups.at(-1).push(line);
  }
  return groups;
}

function showListing({ listing }) {
  const showLine = ({ address, main, aux }) =>
    make(main && aux ? "tr.bundle" : "tr", {}, [
      make("td.muted", {}, hex(address)),
      make("td", {}, main),
      make("td", {}, aux),
    ]);
  const showGroup = (lines) => {
    if (!lines[0].isRepeated) return make("tbody", {}, lines.map(showLine));
    const caption = `Repeated: ${counted(lines.length, "bundle")}`;
    return make("tbody.repeated", {}, [
      make("tr", {}, make("th", { colSpan: 3 }, caption)),
      lines.map(showLine),
    ]);
  };
  const headings = ["Address", "Main lane", "Aux lane"].map((title) => make("th", {}, title));
  return make("table.listing", { id: "listing" }, [
    make("thead", {}, make("tr", {}, headings)),
    groupByLoop(listing).map(showGroup),
  ]);
}

/** Links that scroll to each `rpt` body of a listing. */
function linkLoops(listing) {
  const links = [...listing.querySelectorAll(".repeated")].map((body) =>
    link(body.querySelector("td").textContent, () => body.scrollIntoView({ block: "center" }))
  );
  return links.length > 0 &&
    make("div.row", { id: "loops" }, make("span.muted", {}, "Loops"), links);
}

export class Kernels {
  #list = make("div", { id: "kernel-list" });
  #detail = make("div.stack", { id: "kernel" });

  constructor(profile, totals, tabs) {
    this.tabs = tabs;
    /** Several kernels may share a name. The costliest come first. */
    this.rows = [...totals.variants].map(([kernel, account]) => ({ kernel, account }))
      .sort((a, b) =>
        b.account.cycles - a.account.cycles || b.account.tileCycles - a.account.tileCycles
      );
    this.columns = [
      textColumn("Kernel", (row) => row.kernel.symbol),
      numberColumn("Cycles", (row) => row.account.cycles, { help: "What it adds to the call" }),
      numberColumn("Average tile", (row) => row.account.tileCycles / profile.tiles.length),
      numberColumn("Code", (row) => row.kernel.bytes, { format: bytes }),
    ];
    this.content = make("div.kernels", {}, [
      card("Kernels", null, [
        hint("Select a kernel to see its source lines and its machine code."),
        this.#list,
      ]),
      this.#detail,
    ]);
    if (this.rows.length) this.showKernel(this.rows[0].kernel.name);
  }

  /** Shows the costliest kernel of a name. */
  showKernel(name) {
    const selected = this.rows.find((row) => row.kernel.name === name);
    const onSelect = (row) => this.#show(row);
    fill(this.#list, table(this.columns, this.rows, { onSelect, selected }));
    this.#show(selected);
  }

  #show({ kernel, account }) {
    const callers = [...account.callers].map(([source, calls]) => ({ source, calls }));
    const columns = [
      textColumn("Op", (row) => row.source.name),
      textColumn(
        "Location",
        (row) => row.source.location,
        (row) => code(row.source.location),
      ),
      numberColumn("Calls", (row) => row.calls, { help: "On all tiles" }),
    ];
    const onSelect = ({ source }) => this.tabs.open("timeline").showSource(source);
    const listing = showListing(kernel);
    fill(this.#detail, [
      card(kernel.symbol, null, [
        factList(
          ["Reported as", kernel.name],
          ["Calls", whole(account.calls)],
          ["Longest call", counted(account.longest, "cycle")],
        ),
        make("div", { id: "callers" }, table(columns, callers, { sortBy: "Calls", onSelect })),
      ]),
      card("Listing", linkLoops(listing), [
        hint(
          `As linked on tile ${kernel.tile}. The supervisor enters at the top, and launches the `,
          "workers. The two instructions of a bundle issue together.",
        ),
        legend([{ name: "Bundle", colour: "sky" }, { name: "Body of an rpt", colour: "orange" }]),
        listing,
      ]),
    ]);
  }
}
