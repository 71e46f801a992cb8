// The rows of a `why` statement: the answer, the claim that won with its sentence, and its rivals.

import { el } from "./dom.js";
import { card, memoryLink } from "./parts.js";

export function whyCard({ rows }) {
  const points = rows.map(({ point, id, explanation }) =>
    el("li", {}, id ? memoryLink(id, point, "badge") : el("span", { class: "badge" }, point), " ", explanation),
  );
  return card("Why", el("ul", { class: "points" }, points));
}
