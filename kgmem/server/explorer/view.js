// The view lives in the URL's fragment: #/entity?name=Ana&as_of=2022&known_at=tx:7

const KEPT = ["collection", "as_of", "known_at"];

export function current() {
  const [, page, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { ...Object.fromEntries(new URLSearchParams(query)), page: page || "overview" };
}

/** The address of another page, in the same collection and at the same clocks. */
export function link(page, fields = {}) {
  const view = current();
  return address({ ...Object.fromEntries(KEPT.map((name) => [name, view[name]])), ...fields, page });
}

/** The address of this page with some fields changed. */
export function changed(fields) {
  return address({ ...current(), ...fields });
}

export function go(target) {
  if (target !== location.hash) history.pushState(null, "", target);
  refresh();
}

/** Changes the address with no step for the Back button, and draws nothing. */
export function amend(fields) {
  history.replaceState(null, "", changed(fields));
}

export function refresh() {
  dispatchEvent(new Event("hashchange"));
}

export function queryString(fields) {
  const given = Object.entries(fields).filter(([, value]) => ![undefined, null, false, ""].includes(value));
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

function address({ page, ...fields }) {
  return `#/${page}${queryString(fields)}`;
}
