// The groups that were found within each class.

import { h, hint } from "../dom.js";
import { byName, count } from "../format.js";
import { slicer } from "../lazy.js";
import { modelGallery } from "./verdicts.js";

export async function subcategoriesTab({ shown, inspect }) {
  const { classes, files } = await inspect("subcategories");
  const splitFirst = Object.entries(classes).sort(([a, one], [b, other]) => other.split - one.split || byName(a, b));

  const group = (label, ids, index) => [
    h("h3", `Group ${index} · ${count(ids.length, "picture")}`),
    modelGallery(
      shown,
      ids.map((id) => ({ id, label, file: files[id] })),
      { size: 6 },
    ),
  ];
  const finding = ([label, { s, split, reason, groups }]) =>
    h(
      "section",
      h("h2", label, " ", h(split ? "span.badge.on" : "span.badge", split ? "split" : "left whole")),
      hint(`s = ${s.toFixed(2)} · ${reason}`),
      groups.map((ids, index) => group(label, ids, index)),
    );
  const list = h("div");
  return [
    hint("A class that is split has a classifier for each group. A group's most typical pictures come first."),
    list,
    slicer(list, splitFirst, finding, { size: 8, endless: true }),
  ];
}
