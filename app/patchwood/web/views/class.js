// One class's pictures.

import { call, get, getAll, remove } from "../api.js";
import { ask, askToDelete, classField } from "../dialog.js";
import { button, empty, fill, h, titleBar } from "../dom.js";
import { count } from "../format.js";
import { IN_SHEETS, PAGE_SIZE, pager } from "../lazy.js";
import { pictureCard } from "../picture.js";
import { go, toDataset } from "../routes.js";
import { uploadZone } from "../upload.js";

export async function classView(name, label) {
  const pageAfter = (after) => get(`datasets/${name}/images`, { label, limit: PAGE_SIZE, after });
  const [dataset, labels, first] = await Promise.all([
    get(`datasets/${name}`),
    getAll(`datasets/${name}/labels`),
    pageAfter(),
  ]);
  const back = h("a", { href: toDataset(name) }, name);
  const own = labels.find((candidate) => candidate.name === label);
  if (!own) return titleBar(label, ["There is no such class. Choose another in ", back]);

  const path = `datasets/${name}/labels/${own.id}`;
  const size = h("span", count(own.count, "picture"));
  const onChange = async () => fill(size, count((await get(`datasets/${name}`)).classes[label], "picture"));
  const erase = async () => {
    await remove(path);
    go(toDataset(name));
  };
  const list = h("div.gallery");
  return [
    titleBar(
      label,
      [size, " in ", back, ". Open one to relabel or delete it."],
      button("Delete…", () => askToDelete(label, `Its ${size.textContent} will be gone for good.`, erase), "quiet"),
      button("Rename or merge…", () => askToRename(dataset, label, path)),
    ),
    uploadZone("Drop more pictures of this class", "Loose pictures, a folder or an archive.", dataset, label),
    !own.count && empty("This class has no pictures. Drop some above, or delete it."),
    list,
    pager(list, first, pageAfter, (picture) => pictureCard(name, picture, { onChange }), {
      ...IN_SHEETS,
      endless: true,
    }),
  ];
}

function askToRename(dataset, old, path) {
  const rename = async (name) => go(toDataset(dataset.name, (await call("PATCH", path, { json: { name } })).name));
  const askToMerge = (name) =>
    ask({
      title: `Merge ${old} into ${name}?`,
      content: h("p", "Their pictures become one class. This cannot be undone."),
      verb: "Merge",
      kind: "danger",
      submit: () => rename(name),
    });
  return ask({
    title: `Rename ${old}`,
    verb: "Rename",
    content: classField("New name", dataset, { value: old, required: true }, "Another class's name merges the two."),
    submit({ label }) {
      const name = label.normalize().trim();
      return name !== old && Object.hasOwn(dataset.classes, name) ? askToMerge(name) : rename(name);
    },
  });
}
