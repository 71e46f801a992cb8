// What stands in for a page that could not be drawn.

import { useKey } from "./api.js";
import { el } from "./dom.js";
import { button, card, empty, fault, field } from "./parts.js";
import { refresh } from "./view.js";

export function troublePage(error) {
  if (error.status === 401) return { title: "API key", content: keyForm(error) };
  const title = error.status === 404 ? "Not found" : "That did not work";
  return { title, content: card(null, empty(title, fault(error.message), button("Try again", refresh))) };
}

function keyForm(error) {
  const onsubmit = (event) => {
    event.preventDefault();
    useKey(event.target.elements.key.value.trim());
    refresh();
  };
  const key = field("API key", "key", { type: "password", required: true, pattern: "[ -~]+" });
  const form = el("form", { class: "filters", onsubmit }, key, el("button", { class: "primary" }, "Unlock"));
  return card(null, empty("This server needs a key", error.message, "The key is kept until this tab closes.", form));
}
