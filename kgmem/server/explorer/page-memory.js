// One memory, with all that is known of it.

import { actions } from "./actions.js";
import { get, query } from "./api.js";
import { el } from "./dom.js";
import { shortened, words } from "./format.js";
import { card, cell, entityLink, heading, memoryLink, pairs, table } from "./parts.js";
import { whyCard } from "./why.js";

const IDS = ["premises", "replaces", "replaced_by"];

export async function memoryPage(view) {
  const [memory] = (await get(`memories/${Number(view.id)}`)).rows;
  const { id, text, kind, current, ...details } = memory;
  const isClaim = kind !== "message";
  const [why, edges] = isClaim ? await Promise.all([query(`why #${id}`), query(`edges #${id}`)]) : [];
  const known = Object.entries(details).filter(([, value]) => value !== null && value !== false && value.length !== 0);
  const joined = edges?.rows.map((edge) => [
    memoryLink(edge.from_id, edge.from_text),
    edge.relation,
    memoryLink(edge.to_id, edge.to_text),
  ]);
  const content = [
    heading(shortened(text, 120), `${kind} #${id}`, actions(memory, "")),
    el(
      "div",
      { class: "columns" },
      card("Details", pairs(known.map(([name, value]) => [words(name), detail(name, value)]))),
      isClaim && whyCard(why),
      (!isClaim || text.length > 120) && card("Text", el("pre", {}, text)),
    ),
    joined?.length > 0 && card("Edges", table(["Later", "Relation", "Earlier"], joined)),
  ];
  return { title: `#${id}`, content };
}

function detail(name, value) {
  if (name === "subject") return entityLink(value);
  return IDS.includes(name) ? [value].flat().map((id) => [memoryLink(id), " "]) : cell(value);
}
