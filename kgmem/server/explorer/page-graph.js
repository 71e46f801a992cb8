// The graph around an entity: of entities, or of its claims and their five edges.

import { get } from "./api.js";
import { el } from "./dom.js";
import { count, day, hues, words } from "./format.js";
import { RELATIONS, claimGraph } from "./graph-claims.js";
import { adjacency, entityGraph } from "./graph-entities.js";
import { card, chip, empty, entityLink, field, filters, heading, notes } from "./parts.js";
import { spanAround } from "./spans.js";

const MOST_FACTS = 5000;
const NEIGHBOURS = 32;
const EDGES = 40;

export async function graphPage(view, clocks) {
  const name =
    view.name ??
    (await get("entities", { limit: 1, min_mentions: 0, as_of: null, known_at: null })).entities[0]?.entity_name;
  if (!name)
    return {
      title: "Graph",
      content: card(null, empty("There is no graph yet", "It appears once a fact joins two entities.")),
    };
  const byEdges = view.by === "edges";
  const modes = [
    chip("Entities", { by: null, only: null, offset: null }, !byEdges),
    chip("Five edges", { by: "edges", only: null, offset: null }, byEdges),
  ];
  const unknown = (error) => (error.status === 404 ? empty("Not known", error.message) : Promise.reject(error));
  const content = [
    heading(
      entityLink(name),
      byEdges
        ? `Its claims; those that hold at ${day(clocks.as_of)} are filled`
        : `Two hops around it, at ${day(clocks.as_of)}`,
      el("div", { class: "filters" }, modes, filters(field("Centre on", "name", { value: name }))),
    ),
    card(null, await (byEdges ? claims : entities)(name, view).catch(unknown)),
  ];
  return { title: `Graph of ${name}`, content, span: await spanAround(name) };
}

async function entities(name, view) {
  const { nodes, edges, cut } = await get("neighbourhood", { entity: name, limit: MOST_FACTS });
  const centre = nodes[0].name;
  const near = adjacency(edges);
  const own = [...(near.get(centre) ?? [])].sort(
    ([a, [one]], [b, [other]]) => one.predicate.localeCompare(other.predicate) || a.localeCompare(b),
  );
  if (!own.length) return empty("No fact joins it to another entity at this time", "Move “true at”.");
  const predicates = own.flatMap(([, facts]) => facts.map((fact) => fact.predicate));
  const hue = hues([...predicates, ...edges.map((edge) => edge.predicate)]);
  const chosen = own.filter(([, facts]) => !view.only || facts.some((fact) => fact.predicate === view.only));
  const [shown, pager] = paged(
    chosen.map(([other]) => other),
    NEIGHBOURS,
    "neighbour",
    view,
  );
  return [
    legend(predicates, hue, view, pager),
    notes(cut ? [`The neighbourhood was cut at ${count(MOST_FACTS, "fact")}.`] : []),
    shown.length ? entityGraph(centre, shown, near, hue) : empty("None of these at this time"),
  ];
}

async function claims(name, view) {
  const graph = await get("graph", { entity: name, limit: MOST_FACTS });
  if (!graph.edges.length)
    return empty(
      "No edges yet",
      "They appear when a claim updates, extends, contradicts or supports another, or is derived from it.",
    );
  const [shown, pager] = paged(
    graph.edges.filter((edge) => !view.only || edge.type === view.only),
    EDGES,
    "edge",
    view,
  );
  return [
    legend(
      graph.edges.map((edge) => edge.type),
      (type) => RELATIONS[type],
      view,
      pager,
    ),
    notes(graph.notes),
    claimGraph(graph.nodes, shown),
  ];
}

/** The colours, each of which is also a filter. */
function legend(kinds, hue, { only }, pager) {
  const groups = [...Map.groupBy(kinds, (kind) => kind)];
  const chips = groups.map(([kind, all]) =>
    chip(`${words(kind)} ${all.length}`, { only: kind, offset: null }, kind === only, hue(kind)),
  );
  return el(
    "div",
    { class: "heading" },
    el("div", { class: "row" }, chip("All", { only: null, offset: null }, !only), chips),
    pager,
  );
}

function paged(items, size, noun, view) {
  const offset = Number(view.offset) < items.length ? Number(view.offset) : 0;
  const shown = items.slice(offset, offset + size);
  const pager = items.length > size && [
    el("small", {}, `${offset + 1} to ${offset + shown.length} of ${count(items.length, noun)}`),
    offset > 0 && chip("Previous", { offset: Math.max(0, offset - size) }),
    offset + size < items.length && chip("Next", { offset: offset + size }),
  ];
  return [shown, pager];
}
