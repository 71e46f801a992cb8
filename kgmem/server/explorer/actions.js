// What a reader can do to memories.

import { write } from "./api.js";
import { dialog, toast } from "./dialogs.js";
import { el } from "./dom.js";
import { count, shortened } from "./format.js";
import { button, field } from "./parts.js";
import { changed, current, go, link } from "./view.js";

const PREVIEWED = 50;

export function add() {
  const fields = [
    field("What to remember", "text", { rows: 4, required: true, placeholder: "Ana moved to Lisbon last March." }),
    field("When it was said, if not now", "said", { placeholder: "2024-03-25" }),
    field("Tags, separated by commas", "tags"),
  ];
  const act = async ({ text, said, tags }) => {
    const receipt = await write("memories", { text, said: said || null, tags: split(tags) });
    written(`Added ${count(receipt.facts.length, "memory", "memories")}.`, receipt);
  };
  dialog("Add a memory", fields, { label: "Add", act });
}

/** The buttons for a memory. A message is not a claim, so it cannot be corrected or retracted. */
export function actions(memory, style = "quiet") {
  const ofClaims = memory.kind === "message" ? {} : { Edit: edit, Retract: retract };
  const all = { ...(memory.stale && { Confirm: confirm }), Tag: tag, ...ofClaims, Forget: ({ id }) => forget({ id }) };
  return el(
    "div",
    { class: "row writes" },
    Object.entries(all).map(([label, act]) => button(label, () => act(memory), style)),
  );
}

export function retract({ id, text }, because = "") {
  const content = [
    quoted(text),
    el("p", {}, "It stops counting from now on. The audit trail keeps it, and earlier answers stay as they were."),
    field("Reason", "because", { value: because }),
  ];
  const act = async ({ because }) => {
    const script = `retract #${id}${because ? " because $because" : ""}`;
    written(`Retracted #${id}.`, await write("query", { query: script, params: because ? { because } : {} }));
  };
  dialog("Retract this claim?", content, { label: "Retract", act });
}

export async function forget(target) {
  const trial = await write("forget", { ...target, dry_run: true }).catch((error) => toast(error.message));
  if (!trial) return;
  const content = [
    el("p", {}, `This erases ${count(trial.records, "record")} at all times, history included. It cannot be undone.`),
    el(
      "div",
      { class: "scroll" },
      trial.preview.slice(0, PREVIEWED).map(({ text }) => quoted(text)),
    ),
  ];
  const act = async () => {
    const { records } = await write("forget", target);
    const isAboutIt = target.entity || current().page === "memory";
    written(`Erased ${count(records, "record")}.`, {}, isAboutIt ? link("browse", { known_at: null }) : undefined);
  };
  dialog("Forget for good?", content, { label: "Forget", style: "danger", act });
}

/** A write is recorded now, so the view comes back to now to show it. */
export function written(message, { notes = [] }, target = changed({ known_at: null })) {
  toast([message, ...notes].join(" "));
  go(target);
}

function edit({ id, text }) {
  const fields = [
    field("What it should have said", "text", { rows: 3, required: true, value: text }),
    field("Reason", "because"),
    el("small", {}, "This corrects a mistake. If the world has changed, add a memory instead."),
  ];
  const act = async ({ text, because }) => {
    const receipt = await write(`memories/${id}`, { text, because: because || null }, "PATCH");
    const follows = current().page === "memory" && receipt.facts.length;
    written(`Corrected #${id}.`, receipt, follows ? changed({ id: receipt.facts[0].id, known_at: null }) : undefined);
  };
  dialog("Edit this memory", fields, { label: "Save", act });
}

function tag({ id, text, tags }) {
  const content = [quoted(text), field("Tags, separated by commas", "tags", { value: tags.join(", ") })];
  const act = async ({ tags }) =>
    written(`Tagged #${id}.`, await write(`memories/${id}`, { tags: split(tags) }, "PATCH"));
  dialog("Tag this memory", content, { label: "Save", act });
}

function confirm({ id }) {
  write(`memories/${id}/confirm`).then(
    (receipt) => written(`Confirmed #${id}.`, receipt),
    (error) => toast(error.message),
  );
}

function quoted(text) {
  return el("blockquote", {}, shortened(text, 300));
}

function split(tags) {
  return tags
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);
}
