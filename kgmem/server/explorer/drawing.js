// What the two graphs are drawn with.

import { el, svg } from "./dom.js";
import { shortened } from "./format.js";

export const WIDTH = 1100;
export const ROW = 30;

const LETTER = 7.5;

export function drawing(label, height, ...shapes) {
  const head = {
    id: "arrow",
    viewBox: "0 0 8 8",
    refX: 8,
    refY: 4,
    markerWidth: 5,
    markerHeight: 5,
    orient: "auto-start-reverse",
  };
  const arrow = svg("marker", head, svg("path", { d: "M0 0 L8 4 L0 8 z" }));
  return el(
    "div",
    { class: "drawing" },
    svg("svg", { viewBox: `0 0 ${WIDTH} ${height}`, role: "group", "aria-label": label }, arrow, shapes),
  );
}

/** A labelled box that is a link, centred on x and y. `onnear` hears when the pointer or the focus comes and goes. */
export function box({ x, y, width, label, href, style, onnear = () => {} }) {
  const [enter, leave] = [() => onnear(true), () => onnear(false)];
  return svg(
    "a",
    { href, class: style, onpointerenter: enter, onpointerleave: leave, onfocus: enter, onblur: leave },
    svg("title", {}, label),
    svg("rect", { x: x - width / 2, y: y - 12, width, height: 24, rx: 6 }),
    svg("text", { x, y, "text-anchor": "middle" }, shortened(label, Math.floor((width - 10) / LETTER))),
  );
}

export function curve(d, title, hue, attributes) {
  return svg("path", { d, style: { "--hue": hue }, ...attributes }, svg("title", {}, title));
}
