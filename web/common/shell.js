// What surrounds the content of a page: its title, notes and tabs.

import { address } from "common/address.js";
import { loadData } from "common/data.js";
import { fill, make } from "common/dom.js";
import { hideTooltip } from "common/tooltip.js";

const find = (selector) => document.querySelector(selector);

/** Tabs that follow the address. Each is built when it is first shown. */
export class Tabs {
  #tabs = new Map();

  /** `build` returns an object whose `content` fills the tab. */
  add(id, name, build) {
    const anchor = make("a", { href: `#${id}` }, name);
    anchor.onclick = (event) => {
      event.preventDefault();
      this.open(id);
    };
    const section = make("section", { id: `${id}-tab`, hidden: true });
    find("nav").append(anchor);
    find("main").append(section);
    this.#tabs.set(id, { anchor, section, build });
  }

  /** Shows a tab, and returns what its `build` returned. */
  open(id) {
    address.step(() => address.tab = id);
    scrollTo(0, 0);
    return this.followAddress();
  }

  followAddress() {
    const [first] = this.#tabs.values();
    const chosen = this.#tabs.get(address.tab) ?? first;
    for (const tab of this.#tabs.values()) {
      tab.section.hidden = tab !== chosen;
      tab.anchor.ariaCurrent = String(tab === chosen);
    }
    hideTooltip();
    if (!chosen.view) {
      chosen.view = chosen.build();
      fill(chosen.section, chosen.view.content);
    }
    return chosen.view;
  }
}

/**
 * Loads the page. `setUp(data, tabs)` adds its tabs, and returns a `subtitle` and `notes` on what
 * is summarised, of which those that are false are left out.
 */
export async function start(setUp) {
  try {
    const data = await loadData();
    find("h1").textContent = data.facts.title;
    document.title = `${data.facts.title} · ${document.title}`;
    const tabs = new Tabs();
    const { subtitle, notes } = setUp(data, tabs);
    const summary = notes.filter(Boolean).join(" ");
    fill(find("#subtitle"), subtitle);
    fill(find("#notes"), summary !== "" && [make("b", {}, "Summarised. "), summary]);
    address.follow(() => tabs.followAddress());
    find("#status").remove();
  } catch (error) {
    find("#status").textContent = `This page cannot be shown: ${error.message}`;
    throw error;
  }
}
