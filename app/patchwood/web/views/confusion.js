// The confusion matrix, whose cells lead to their pictures.

import { h, hint, section } from "../dom.js";
import { byName, count, number, sum } from "../format.js";

const MOST_CLASSES = 16;

export function confusionMatrix({ link }, { confusion }) {
  // Maps, since a label may be "constructor".
  const rows = new Map(Object.entries(confusion).map(([label, row]) => [label, new Map(Object.entries(row))]));
  const isCut = rows.size > MOST_CLASSES;
  const labels = isCut ? mostConfused(rows) : [...rows.keys()].sort(byName);

  function row(label) {
    const counts = rows.get(label);
    const total = sum([...counts.values()]);
    const cell = (size, predicted) => {
      if (!size) return h("td");
      const title = `${count(size, "picture")} of ${label} taken for ${predicted ?? "other classes"}`;
      const attributes = {
        href: link("report", { label, predicted }),
        title,
        "aria-label": title,
        "--share": size / total,
      };
      return h("td", h(predicted === label ? "a.right" : "a.wrong", attributes, number(size)));
    };
    const sizes = labels.map((predicted) => counts.get(predicted) ?? 0);
    const cells = sizes.map((size, i) => cell(size, labels[i]));
    return h("tr", header(label, "row"), cells, isCut && cell(total - sum(sizes)));
  }

  const head = h(
    "thead",
    h(
      "tr",
      h("td"),
      labels.map((label) => header(label, "col")),
      isCut && header("others", "col"),
    ),
  );
  const matrix = h("table.matrix", { "--columns": labels.length }, head, h("tbody", labels.map(row)));
  return section(
    "Confusion",
    hint("Rows are labels, columns are predictions. Open a cell to see its pictures."),
    h("div.card.scroller", matrix),
    isCut && hint(`These are the ${labels.length} most confused of ${number(rows.size)} classes.`),
  );
}

const header = (label, scope) => h("th", { scope, title: label }, h("span", label));

/** The classes of the largest cells off the diagonal, so that those confused with each other stand together. */
function mostConfused(rows) {
  const cells = [...rows].flatMap(([label, row]) => [...row].map(([predicted, size]) => ({ label, predicted, size })));
  const wrong = cells.filter(({ label, predicted }) => label !== predicted).sort((a, b) => b.size - a.size);
  const ranked = new Set([...wrong.flatMap(({ label, predicted }) => [label, predicted]), ...rows.keys()]);
  return [...ranked].slice(0, MOST_CLASSES);
}
