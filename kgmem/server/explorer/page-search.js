// Search by meaning and keyword, and the entities whose names match.

import { get, post } from "./api.js";
import { el } from "./dom.js";
import { count } from "./format.js";
import { memoryList } from "./memories.js";
import { card, empty, field, filters, heading, notes } from "./parts.js";
import { link } from "./view.js";

export async function searchPage({ q = "", all }) {
  if (!q.trim())
    return { title: "Search", content: card(null, empty("Search", "Type a question or a name in the box above.")) };
  const [found, named] = await Promise.all([
    post("search", { query: q, current_only: !all, include_source: true }),
    get("entities", { containing: q.trim().slice(0, 200), min_mentions: 0, limit: 8 }),
  ]);
  const memories = found.results.map((hit) => ({
    ...hit,
    id: Number(hit.id),
    text: hit.content,
    current: hit.is_current,
    passage: hit.source_chunk,
  }));
  const entities = named.entities.map(({ entity_name: name }) =>
    el("a", { class: "chip dot", href: link("entity", { name }) }, name),
  );
  const content = [
    heading(
      q,
      count(found.count, "result"),
      filters(field("Include what has changed since", "all", { type: "checkbox", value: all })),
    ),
    entities.length > 0 && el("nav", { class: "row", "aria-label": "Entities" }, entities),
    notes(found.notes),
    card(
      null,
      memories.length ? memoryList(memories) : empty("Nothing found", "Try other words, or move the sliders."),
    ),
  ];
  return { title: "Search", content };
}
