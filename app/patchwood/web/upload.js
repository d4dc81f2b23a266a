// Adding pictures to a dataset: the drop zone, the form, the progress and the receipt.

import { call, formOf } from "./api.js";
import { ask, classField, nameField, nameFrom } from "./dialog.js";
import { dropzone } from "./dropzone.js";
import { field, fill, h, hint, note, select, sentence } from "./dom.js";
import { count, datasetSize, megabytes, number, sum } from "./format.js";
import { slicer } from "./lazy.js";
import { go, toDataset } from "./routes.js";
import { tar } from "./tar.js";

const CHOOSERS = { "Choose a folder": { webkitdirectory: true }, "Choose files": { multiple: true } };
const SPLITS = [["", "As the folders say, else train"], ["train", "train"], ["val", "val"], ["test", "test"]];
const OPTIONS = {
  layout: "*/class",
  label_column: "species",
  name_encoding: "cp850",
  table_encoding: "cp1252",
};

/** Without a dataset, it asks for a name. With a label, that is offered for loose pictures. */
export function uploadZone(title, help, dataset, label) {
  return dropzone(title, help, CHOOSERS, (files) => upload(files, dataset, label));
}

async function upload(files, dataset, label) {
  const isInFolder = ({ path }) => path.includes("/");
  const [nested, loose] = [files.filter(isInFolder), files.filter((file) => !isInFolder(file))];
  const parts = loose.map(({ file }) => file);
  if (nested.length) parts.push(tar(nested, nested[0].path.split("/")[0]));

  const progress = h("div.progress", { role: "status" });
  let name, receipt;
  const isDone = await ask({
    title: `Add ${count(files.length, "file")} (${megabytes(sum(files.map(({ file }) => file.size)))})`,
    verb: "Upload",
    content: [
      !dataset && nameField("Dataset", "name", nameFrom(files[0].path)),
      classField("Class", dataset ?? { classes: {} }, { value: label }, "Only for pictures that are in no class folder."),
      h(
        "details",
        h("summary", "More options"),
        field("split", select({ name: "split" }, SPLITS)),
        Object.entries(OPTIONS).map(([name, example]) => field(name, h("input", { name, placeholder: `e.g. ${example}` }))),
      ),
      progress,
    ],
    async submit({ name: typed, ...query }, signal) {
      name = dataset?.name ?? typed;
      const onProgress = (share) => showProgress(progress, share);
      onProgress(0);
      const sending = call("POST", `datasets/${name}/images`, { query, body: formOf(parts), signal, onProgress });
      receipt = await sending.finally(() => fill(progress));
    },
  });
  if (!isDone) return;
  await showReceipt(receipt);
  go(toDataset(name, label));
}

function showProgress(place, share) {
  const text = share < 1 ? "Sending…" : "Checking each picture. They are added even if you close this.";
  fill(place, h("progress", { value: share < 1 && share, "aria-label": "Upload" }), hint(text));
}

function showReceipt(receipt) {
  const { added, layout, duplicates, skipped, conflicts, warnings } = receipt;
  return ask({
    title: `Added ${count(added, "picture")}`,
    verb: "Done",
    content: [
      h("p", `Read as ${layout}. The dataset now has ${datasetSize(receipt)}.`),
      duplicates > 0 && h("p", `It had ${number(duplicates)} of these already.`),
      warnings.map(note),
      reasons(`Skipped ${count(skipped.length, "file")}`, skipped),
      reasons(`Left ${count(conflicts.length, "picture")} unchanged`, conflicts),
    ],
  });
}

function reasons(title, files) {
  const list = h("ul.reasons");
  const more = slicer(list, files, ({ file, reason }) => h("li", h("b", file), h("p.hint", sentence(reason))));
  return files.length > 0 && [h("h3", title), h("div.scroller.short", list, more)];
}
