// How much each level of a forest's trees adds to the leaves' estimates.

import { bar, fill, h, hint, section, select } from "../dom.js";
import { byName, percent } from "../format.js";

export async function weightsTab({ shown, inspect }) {
  const { forests } = await inspect("map-weights");
  const charts = h("div.columns");
  const show = (label) =>
    fill(
      charts,
      forests.map((forest) => chart(forest, label)),
    );
  const options = [["", "All classes"], ...shown.labels.toSorted(byName).map((label) => [label, label])];
  return section(
    "MAP weights by level",
    hint("A leaf's estimate borrows from the levels above it. The fewer pictures a class has, the more it borrows."),
    select({ "aria-label": "Class", onchange: ({ target }) => show(target.value) }, options),
    show(""),
  );
}

function chart({ features, resolution, tau, share, levels, classes }, label) {
  const row = (weight, level) => h("li", h("span", level ? `Level ${level}` : "Root"), bar(weight), percent(weight));
  return h(
    "div.card.panel",
    h("h3", `${features} at ${resolution} pixels`),
    hint(`τ = ${Number(tau.toPrecision(3))} · this forest has ${percent(share)} of its stage's vote`),
    h("ol.bars", (label ? classes[label] : levels).map(row)),
  );
}
