// Claims in a column, joined by arcs for the five edges. An arc runs from the later claim to the earlier.

import { svg } from "./dom.js";
import { ROW, box, curve, drawing } from "./drawing.js";
import { link } from "./view.js";

export const RELATIONS = { updates: 260, extends: 185, contradicts: 25, supports: 140, derives: 320 };

const LEFT = 300;
const BOX = 560;

export function claimGraph(nodes, edges) {
  const order = grouped(edges);
  const y = (id) => (order.indexOf(id) + 1) * ROW;
  const known = new Map(nodes.map((node) => [node.id, node]));
  const texts = new Map(
    edges.flatMap((edge) => [
      [edge.source, edge.sourceContent],
      [edge.target, edge.targetContent],
    ]),
  );
  const arcs = edges.map(({ source, target, type, context }) => {
    const reach = LEFT - Math.min(LEFT, 30 + Math.abs(y(source) - y(target)) * 0.6);
    const [from, to] = [
      y(source) + Math.sign(y(target) - y(source)) * 4,
      y(target) + Math.sign(y(source) - y(target)) * 4,
    ];
    return curve(`M${LEFT} ${from} C${reach} ${from} ${reach} ${to} ${LEFT} ${to}`, context, RELATIONS[type], {
      "marker-end": "url(#arrow)",
    });
  });
  const boxes = order.map((id) => {
    const verbs = [...new Set(edges.filter((edge) => edge.source === id).map((edge) => edge.type))];
    const caption = [`#${id}`, known.get(id)?.eventDate, ...verbs].filter(Boolean).join(" · ");
    return [
      box({
        x: LEFT + BOX / 2,
        y: y(id),
        width: BOX,
        label: texts.get(id),
        href: link("memory", { id }),
        style: known.get(id)?.isCurrent && "holds",
      }),
      svg("text", { x: LEFT + BOX + 10, y: y(id), class: "caption" }, caption),
    ];
  });
  return drawing("Claims and their edges", (order.length + 1) * ROW, arcs, boxes);
}

/** The claims in an order that keeps joined ones together, earlier before later, so that arcs stay short. */
function grouped(edges) {
  const order = new Set();
  const visit = (id, entered) => {
    if (order.has(id) || entered.has(id)) return;
    entered.add(id);
    for (const edge of edges) if (edge.source === id) visit(edge.target, entered);
    order.add(id);
    for (const edge of edges) if (edge.target === id) visit(edge.source, entered);
  };
  for (const edge of edges) visit(edge.source, new Set());
  return [...order];
}
