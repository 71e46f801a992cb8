// Answers on which sources disagree. Keeping one side retracts the other.

import { retract } from "./actions.js";
import { query } from "./api.js";
import { el } from "./dom.js";
import { count, day, period, words } from "./format.js";
import { button, card, empty, heading, memoryLink, notes } from "./parts.js";
import { covers } from "./scale.js";
import { link } from "./view.js";

const MOST = 50;

export async function disputesPage(_, clocks) {
  const found = await query("conflicts ever", {}, { as_of: null });
  const { now = [], other = [] } = Object.groupBy(found.rows, (row) => (covers(row, clocks.as_of) ? "now" : "other"));
  const content = [
    heading("Disputes", `${count(now.length, "dispute")} at ${day(clocks.as_of)}`),
    notes(found.notes),
    now.length
      ? disputes(now)
      : card(
          null,
          empty(
            "Nothing is disputed at this time",
            "A dispute arises when two claims vouch for different things at once.",
          ),
        ),
    other.length > 0 && [el("h2", {}, `${other.length.toLocaleString("en")} at other times`), disputes(other)],
  ];
  return { title: "Disputes", content };
}

function disputes(rows) {
  const cut = rows.length > MOST ? [`These are the first ${MOST}. Settle them to see the next.`] : [];
  return [notes(cut), el("div", { class: "columns" }, rows.slice(0, MOST).map(dispute))];
}

function dispute(row) {
  const topic = row.predicate ? `${row.subject} ${words(row.predicate)}` : "Statements";
  const [shown, rival] = [
    { id: row.id, text: String(row.value) },
    { id: row.rival_id, text: String(row.rival) },
  ];
  const side = (role, kept, dropped) => {
    const settle = () => retract({ ...dropped, text: `${topic}: ${dropped.text}` }, `Settled in favour of #${kept.id}`);
    return el(
      "div",
      {},
      el("small", {}, `${role} · `, memoryLink(kept.id)),
      el("strong", {}, kept.text),
      button("Keep this", settle, "writes"),
    );
  };
  const slot = link("entity", { name: row.subject, slot: row.predicate, as_of: row.valid_from });
  return card(
    [topic, el("small", {}, period(row)), Boolean(row.predicate) && el("a", { href: slot }, "Why")],
    el("div", { class: "sides" }, side("Shown", shown, rival), side("Rival", rival, shown)),
  );
}
