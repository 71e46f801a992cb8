// An entity's neighbourhood as a tree that grows left and right. Each box has a row, so no label covers another.

import { svg } from "./dom.js";
import { ROW, WIDTH, box, curve, drawing } from "./drawing.js";
import { shortened, words } from "./format.js";
import { link } from "./view.js";

const BOX = 156;
const COLUMN = (WIDTH - BOX - 4) / 4;
const ROWS = 40; // that the second hop may fill

/** Each entity's neighbours, with the facts that join them. */
export function adjacency(edges) {
  const near = new Map();
  for (const edge of edges) {
    for (const [from, to] of [
      [edge.subject, edge.value],
      [edge.value, edge.subject],
    ]) {
      if (!near.has(from)) near.set(from, new Map());
      if (from !== to) near.get(from).set(to, [...(near.get(from).get(to) ?? []), edge]);
    }
  }
  return near;
}

/** `first` names the neighbours of the centre to draw. */
export function entityGraph(centre, first, near, hue) {
  const root = { name: centre, children: branches(centre, first, near) };
  const height = arrange(root);
  const nodes = [root, ...root.children.flatMap((child) => [child, ...child.children])];
  const branchesDrawn = nodes.flatMap((parent) =>
    parent.children.map((child, place) => branch(parent, child, near, hue, parent.children[place - 1])),
  );
  const crossings = shortcuts(root, nodes, near, hue);
  const boxes = nodes.map((node) => {
    const href = link(node === root ? "entity" : "graph", { name: node.name });
    return box({
      ...node,
      width: BOX,
      label: node.more ? `${node.more} more` : node.name,
      href,
      onnear: (isNear) =>
        crossings.forEach(({ ends, line }) => line.classList.toggle("lit", isNear && ends.includes(node))),
      style: [node === root && "centre", node.more && "more"],
    });
  });
  return drawing(
    `The neighbourhood of ${centre}`,
    height,
    crossings.map(({ line }) => line),
    branchesDrawn,
    boxes,
  );
}

function branches(centre, first, near) {
  const placed = new Set([centre, ...near.get(centre).keys()]);
  const room = Math.max(1, Math.min(6, Math.floor(ROWS / first.length)));
  return first.map((name) => {
    const others = [...near.get(name).keys()].filter((other) => !placed.has(other));
    const kept = others.slice(0, others.length > room ? room - 1 : room);
    kept.forEach((other) => placed.add(other));
    const rest = others.length > kept.length ? [{ name, more: others.length - kept.length, children: [] }] : [];
    return { name, children: [...kept.map((other) => ({ name: other, children: [] })), ...rest] };
  });
}

/** Gives each node its x and y, with about as many rows on either side. Returns the height. */
function arrange(root) {
  const rows = (nodes) => nodes.reduce((sum, node) => sum + Math.max(1, node.children.length), 0);
  const cut =
    root.children.findIndex((_, place) => rows(root.children.slice(0, place + 1)) >= rows(root.children) / 2) + 1;
  const sides = new Map([
    [1, root.children.slice(0, cut)],
    [-1, root.children.slice(cut)],
  ]);
  const most = Math.max(...[...sides.values()].map(rows));
  const pitch = ROW * Math.max(1, Math.min(3, 14 / most)); // A small graph has room to spread.
  const height = most * pitch + ROW;
  Object.assign(root, { x: WIDTH / 2, y: height / 2 });
  for (const [side, nodes] of sides) {
    let top = (height - rows(nodes) * pitch) / 2;
    for (const node of nodes) {
      Object.assign(node, { x: root.x + side * COLUMN, y: top + (rows([node]) * pitch) / 2 });
      node.children.forEach((leaf, row) =>
        Object.assign(leaf, { x: root.x + side * 2 * COLUMN, y: top + (row + 0.5) * pitch }),
      );
      top += rows([node]) * pitch;
    }
  }
  return height;
}

function branch(parent, child, near, hue, above) {
  const side = Math.sign(child.x - parent.x);
  const [from, to] = [parent.x + (side * BOX) / 2, child.x - (side * BOX) / 2];
  const middle = (from + to) / 2;
  const d = `M${from} ${parent.y} C${middle} ${parent.y} ${middle - side * 20} ${child.y} ${to} ${child.y}`;
  if (child.more) return curve(d, "", hue(), { class: "folded" });
  const facts = near.get(parent.name).get(child.name);
  const heads = Object.fromEntries(
    facts.map((fact) => [fact.value === child.name ? "marker-end" : "marker-start", "url(#arrow)"]),
  );
  // Of a run of branches with one predicate, only the first is named.
  const repeats = above?.x === child.x && near.get(parent.name).get(above.name)[0].predicate === facts[0].predicate;
  const caption = { x: to - side * 5, y: child.y - 9, class: "caption", "text-anchor": side > 0 ? "end" : "start" };
  return [
    curve(d, told(facts), hue(facts[0].predicate), heads),
    !repeats && svg("text", caption, shortened(words(facts[0].predicate), 13)),
  ];
}

/** The facts between drawn entities that are not branches of the tree. */
function shortcuts(root, nodes, near, hue) {
  const others = nodes.filter((node) => node !== root && !node.more);
  return others.flatMap((a, place) =>
    others.slice(place + 1).flatMap((b) => {
      const facts = near.get(a.name).get(b.name);
      if (!facts || a.children.includes(b)) return [];
      const d = `M${a.x} ${a.y} Q${(a.x + b.x + WIDTH) / 4} ${(a.y + b.y) / 2} ${b.x} ${b.y}`;
      return { ends: [a, b], line: curve(d, told(facts), hue(facts[0].predicate), { class: "aside" }) };
    }),
  );
}

function told(facts) {
  return facts.map((fact) => `${fact.subject} ${words(fact.predicate)} ${fact.value}`).join("\n");
}
