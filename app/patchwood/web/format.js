// Numbers, dates and names as people read them.

export const number = (value) => value.toLocaleString("en");
export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;
export const percent = (share) => (share == null ? "–" : `${(100 * share).toFixed(1)}%`);
export const fileSize = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);
export const moment = (iso) => new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const byName = new Intl.Collator(undefined, { numeric: true }).compare;

export function datasetSize({ classes }) {
  const sizes = Object.values(classes);
  return `${count(sum(sizes), "picture")} in ${count(sizes.length, "class", "classes")}`;
}
