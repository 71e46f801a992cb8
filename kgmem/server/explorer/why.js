// The rows of a `why` statement: the answer, the claim that won with its sentence, and its rivals.

import { el } from "./dom.js";
import { card, memoryLink, pairs } from "./parts.js";

export function whyCard({ rows }) {
  const points = rows.map(({ point, id, explanation }) => [id ? memoryLink(id, point) : point, explanation]);
  return card("Why", el("div", { class: "scroll" }, pairs(points)));
}
