// Questions that need an answer, and news that does not.

import { el } from "./dom.js";
import { button } from "./parts.js";

const TOAST_MILLISECONDS = 6000;

/** Stays open, with what was typed, until `act` succeeds or the reader cancels. Without `act` it only informs. */
export function dialog(title, content, { label, style = "primary", act } = {}) {
  const complaint = el("p", { class: "fault", role: "alert" });
  const submit = act && el("button", { class: style }, label);
  const cancel = button(act ? "Cancel" : "Close", () => box.close());
  const onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    try {
      await act(Object.fromEntries(new FormData(event.target)));
      box.close();
    } catch (error) {
      complaint.textContent = error.message;
      submit.disabled = false;
    }
  };
  const form = el(
    "form",
    { onsubmit },
    el("h2", {}, title),
    content,
    complaint,
    el("div", { class: "row" }, submit, cancel),
  );
  const box = el("dialog", { "aria-label": title, onclose: () => box.remove() }, form);
  document.body.append(box);
  box.showModal();
  if (style === "danger") cancel.focus();
}

export function toast(message) {
  const line = el("p", {}, message);
  document.getElementById("toasts").append(line);
  setTimeout(() => line.remove(), TOAST_MILLISECONDS);
}
