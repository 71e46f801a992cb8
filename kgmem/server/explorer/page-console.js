// The query console. The URL holds the last script, and a script that comes from the URL can only read.

import { written } from "./actions.js";
import { post, query } from "./api.js";
import { toast } from "./dialogs.js";
import { el, fill } from "./dom.js";
import { count } from "./format.js";
import { button, card, chip, empty, fault, heading, notes, table } from "./parts.js";
import { amend, changed } from "./view.js";

const MOST_ROWS = 500;
const EXAMPLES = {
  "All facts": "find ?subject ?predicate ?value | limit 100",
  "Facts by predicate": "find ?subject ?predicate ?value | count by ?predicate | sort count desc",
  "Where people have lived": "find ?who lives_in ?place ever",
};

// One editor outlives each redraw, so that moving a slider does not lose what was typed.
const editor = el("textarea", {
  id: "script",
  rows: 5,
  spellcheck: "false",
  "aria-label": "Script",
  placeholder: EXAMPLES["All facts"],
});
let loaded;

export async function consolePage({ q }) {
  if (q && q !== loaded) editor.value = loaded = q;
  const output = card(
    null,
    q
      ? await query(q).then((result) => answer(q, result), failure)
      : empty("No query yet", "Write one, or pick an example."),
  );
  const run = async () => {
    const script = editor.value;
    const result = await post("query", { query: script });
    fill(output, answer(script, result));
    if (!["write", "erase"].includes(result.statement)) return amend({ q: (loaded = script) });
    written(`Logged ${count(result.rows.length, "record")}.`, result, changed({ known_at: null, q: null }));
  };
  const start = () => run().catch((error) => fill(output, failure(error)));
  editor.onkeydown = (event) => void (event.key === "Enter" && (event.ctrlKey || event.metaKey) && start());
  const examples = Object.entries(EXAMPLES).map(([name, script]) => chip(name, { q: script }));
  const content = [
    heading("Console", "A statement that names no clocks takes those of the sliders"),
    card(
      null,
      editor,
      el("div", { class: "row" }, button("Run", start, "primary"), el("kbd", {}, "Ctrl Enter"), examples),
    ),
    output,
  ];
  return { title: "Console", content };
}

function answer(script, result) {
  const { columns, rows } = result;
  const told = count(rows.length, "row") + (rows.length > MOST_ROWS ? `, the first ${MOST_ROWS} shown` : "");
  const cells = rows.slice(0, MOST_ROWS).map((row) => columns.map((name) => row[name]));
  return [
    el(
      "div",
      { class: "heading" },
      el("h2", {}, told),
      rows.length > 0 && button("Download CSV", () => download(script).catch((error) => toast(error.message))),
    ),
    notes(result.notes),
    el("div", { class: "sheet" }, table(columns, cells)),
  ];
}

async function download(script) {
  // The mark at the start tells a spreadsheet that this is UTF-8.
  const href = URL.createObjectURL(
    new Blob(["\ufeff", await query(script, {}, { format: "csv" })], { type: "text/csv" }),
  );
  el("a", { href, download: "kgmem.csv" }).click();
  URL.revokeObjectURL(href);
}

function failure(error) {
  return fault(error.message);
}
