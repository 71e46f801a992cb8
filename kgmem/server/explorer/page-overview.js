// Statistics, and ways in.

import { add } from "./actions.js";
import { get } from "./api.js";
import { el } from "./dom.js";
import { clocksInWords, words } from "./format.js";
import { memoryList } from "./memories.js";
import { button, card, empty, entityLink, heading } from "./parts.js";
import { link } from "./view.js";

const MOST_BARS = 8;

export async function overviewPage(_, clocks) {
  if (!clocks.last_tx) {
    const advice = [
      "Add a memory here, or load some with ",
      el("code", {}, "kgmem ingest"),
      " or ",
      el("code", {}, "kgmem import"),
      ".",
    ];
    return {
      title: "Overview",
      content: card(null, empty("This collection is empty", advice, button("Add the first memory", add, "writes"))),
    };
  }
  const [stats, { entities }, latest] = await Promise.all([
    get("stats"),
    get("entities", { limit: MOST_BARS }),
    get("memories", { limit: 6 }),
  ]);
  const tiles = {
    "Current memories": stats.current_memories,
    Superseded: stats.superseded_memories,
    Entities: stats.entities,
    Edges: stats.relations,
    Messages: stats.messages,
    Sessions: stats.sessions,
  };
  const categories = Object.entries(stats.categories)
    .sort((a, b) => b[1] - a[1])
    .slice(0, MOST_BARS);
  const content = [
    heading("Overview", `${clocksInWords(clocks)} · ${(stats.size / 1e6).toFixed(1)} MB on disk`),
    el(
      "div",
      { class: "tiles" },
      Object.entries(tiles).map(([name, number]) => tile(name, number)),
    ),
    el(
      "div",
      { class: "columns" },
      card(
        "Best-known entities",
        bars(entities.map((entity) => [entityLink(entity.entity_name), entity.current_mentions])),
      ),
      card(
        "Categories",
        bars(
          categories.map(([category, number]) => [
            el("a", { href: link("browse", { categories: category }) }, words(category)),
            number,
          ]),
        ),
      ),
    ),
    card("Latest memories", latest.rows.length ? memoryList(latest.rows) : empty("None at this time")),
  ];
  return { title: "Overview", content };
}

function tile(name, number) {
  return el("p", { class: "card" }, el("small", {}, name), el("strong", {}, number.toLocaleString("en")));
}

function bars(entries) {
  if (!entries.length) return empty("None at this time");
  const most = Math.max(...entries.map(([, number]) => number));
  const bar = (number) => el("div", { class: "bar", style: { width: `${(100 * number) / most}%` } });
  return el(
    "div",
    { class: "bars" },
    entries.map(([label, number]) => [label, bar(number), el("small", {}, number.toLocaleString("en"))]),
  );
}
