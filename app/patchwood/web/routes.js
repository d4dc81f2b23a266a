// The page's own addresses, which follow the "#".

/** Parameters that are null, undefined or blank are left out. */
export function withQuery(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export const toHome = "#/";
export const toDataset = (name, label) => withQuery(`#/datasets/${name}`, { label });
export const toModel = (name, tab = "report", query = {}) => withQuery(`#/models/${name}/${tab}`, query);
export const toJob = (id) => `#/jobs/${id}`;

export function currentRoute() {
  const [, kind, name, tab, query] = location.hash.match(/^#\/(\w+)\/(\w[\w.-]*)(?:\/(\w+))?(?:\?(.*))?$/) ?? [];
  return { kind, name, tab, query: Object.fromEntries(new URLSearchParams(query)) };
}

/** Draw the current view anew. */
export const refresh = () => dispatchEvent(new HashChangeEvent("hashchange"));

export function go(hash) {
  if (location.hash === hash) refresh();
  else location.hash = hash;
}
