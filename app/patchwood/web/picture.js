// A dataset's picture: its thumbnail, its card, and the dialog that relabels or deletes it.

import { call, get, nullIf, remove } from "./api.js";
import { ask, askToDelete, classField } from "./dialog.js";
import { button, fill, h, showBlob, whileBusy } from "./dom.js";
import { whenVisible } from "./lazy.js";

const THUMBNAIL_SIZE = 256;
const LARGE_SIZE = 1024;

const pathOf = (dataset, id) => `datasets/${dataset}/images/${id}`;
const relabel = (dataset, id, label) => call("PATCH", pathOf(dataset, id), { json: { label } });

/** It is fetched, since a plain `src` cannot carry the key. */
export function thumbnail(dataset, id, size = THUMBNAIL_SIZE) {
  const frame = h("span.thumbnail");
  return whenVisible(frame, async (signal) => {
    const blob = await call("GET", `${pathOf(dataset, id)}/content`, { query: { size }, signal, priority: "low" });
    fill(frame, showBlob(h("img", { alt: "" }), blob));
  });
}

/**
 * `listed` is a picture as a list has it, or a model's verdict on one. A model knows the label that the picture had in
 * training, so with `mayBeStale` the card looks up what has become of it.
 */
export function pictureCard(dataset, listed, { mayBeStale = false, onChange } = {}) {
  const { id, file, label, predicted, confidence } = listed;
  const name = file ?? id.slice(0, 12);
  const look = () => get(pathOf(dataset, id));
  const open = async () => edit(dataset, await look(), change);
  const opener = h("button.opener", { "aria-label": `Open ${name}` }, thumbnail(dataset, id));
  opener.onclick = () => whileBusy(opener, open);

  let current = label;
  const status = h("p.status", { role: "status" });
  const isDisputed = predicted !== undefined && predicted !== label;
  const fix = button("", async () => change(await relabel(dataset, id, current === label ? predicted : label)));

  function show(picture) {
    current = picture?.label;
    fill(status, !picture ? h("span.hint", "Deleted") : current !== label && ["Now ", h("b", current ?? "unlabelled")]);
    fill(fix, current === label ? `Relabel as ${predicted}` : "Undo");
    fix.hidden = !picture || label === null || (current === label && !isDisputed);
    opener.disabled = !picture;
  }

  function change(picture) {
    show(picture);
    onChange?.();
  }

  const verdict = predicted !== undefined && [
    h("p", "Label: ", h("b", label)),
    h("p", "Model: ", h("b", predicted), ` ${Math.round(100 * confidence)}%`),
  ];
  const card = h("li.card.picture", opener, h("p.file", { title: name }, h("bdi", name)), verdict, status, fix);
  show(listed);
  return mayBeStale ? whenVisible(card, async () => show(await look().catch(nullIf(404)))) : card;
}

async function edit(dataset, { id, file, label, split, group }, onChange) {
  const erase = async () => {
    await remove(pathOf(dataset, id));
    onChange(null);
  };
  const confirmErasing = () => askToDelete("this picture", `${file} will be gone from ${dataset} for good.`, erase);
  ask({
    title: file,
    verb: "Relabel",
    content: [
      h("div.large", thumbnail(dataset, id, LARGE_SIZE)),
      h("p", "Label: ", h("b", label ?? "none"), h("span.hint", ` · split: ${split}`, group && ` · group: ${group}`)),
      classField(
        "New label",
        await get(`datasets/${dataset}`),
        { required: true },
        "A class, or a name for a new one.",
      ),
    ],
    aside: (close) => button("Delete…", async () => (await confirmErasing()) && close(), "aside"),
    submit: async (values) => onChange(await relabel(dataset, id, values.label)),
  });
}
