// Adding pictures to a dataset: the drop zone, the form, the progress and the receipt.

import { call, formOf } from "./api.js";
import { ask, classField, nameField, nameFrom } from "./dialog.js";
import { dropzone } from "./dropzone.js";
import { field, fill, h, hint, note, select, sentence } from "./dom.js";
import { count, datasetSize, fileSize, number, sum } from "./format.js";
import { slicer } from "./lazy.js";
import { go, toDataset } from "./routes.js";
import { tar } from "./tar.js";

const CHOOSERS = { "Choose a folder": { webkitdirectory: true }, "Choose files": { multiple: true } };
const SPLITS = [
  ["", "As found"],
  ["train", "train"],
  ["val", "val"],
  ["test", "test"],
];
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
  const [options, progress] = [moreOptions(), h("div.progress")];
  let name, receipt;
  const isDone = await ask({
    title: `Add ${count(files.length, "file")} (${fileSize(sum(files.map(({ file }) => file.size)))})`,
    verb: "Upload",
    content: [
      !dataset && nameField("Dataset", "name", nameFrom(files[0].path)),
      classField(
        "Label",
        dataset ?? { classes: {} },
        { value: label },
        "Only for pictures that are in no class folder.",
      ),
      options,
      progress,
    ],
    async submit({ name: typed, ...query }, signal) {
      name = dataset?.name ?? typed;
      const onProgress = (share) => showProgress(progress, share);
      onProgress(0);
      try {
        receipt = await call("POST", `datasets/${name}/images`, { query, body: pack(files), signal, onProgress });
      } catch (error) {
        fill(progress);
        options.open ||= Object.keys(OPTIONS).some((option) => error.message.includes(option));
        throw error;
      }
    },
  });
  if (!isDone) return;
  await showReceipt(receipt);
  go(toDataset(name, label));
}

/** The server reads folders only in archives, and no archives inside those. */
function pack(files) {
  const { nested, loose = [] } = Object.groupBy(files, ({ path }) => (path.includes("/") ? "nested" : "loose"));
  const parts = loose.map(({ file }) => file);
  return formOf(nested ? [...parts, tar(nested, nested[0].path.split("/")[0])] : parts);
}

/** They go by the API's names, since the server's messages ask for them by those. */
function moreOptions() {
  const input = ([name, example]) => field(name, h("input", { name, placeholder: `e.g. ${example}` }));
  const split = field("split", select({ name: "split" }, SPLITS));
  return h("details", h("summary", "More options"), split, Object.entries(OPTIONS).map(input));
}

function showProgress(place, share) {
  const text = share < 1 ? "Sending…" : "Checking each picture. It is too late to cancel.";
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
  const more = slicer(list, files, ({ file, reason }) => h("li", file, h("p.hint", sentence(reason))));
  return files.length > 0 && [h("h3", title), h("div.scroller.short", list, more)];
}
