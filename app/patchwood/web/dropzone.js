// Taking files from a drop or a chooser, as `{path, file}`. The whole window takes drops for the view's zone.

import { button, h, hint, whileBusy } from "./dom.js";

const takers = new WeakMap();
const activeZone = () => (document.querySelector("dialog") ? null : document.querySelector(".dropzone"));

export function dropzone(title, help, choosers, take) {
  const buttons = Object.entries(choosers).map(([text, attributes]) => chooser(text, attributes, take));
  const text = h("div", h("strong", title), hint(help), h("p.wait", "Reading the folder…"));
  const zone = h("div.dropzone", text, h("div.actions", buttons));
  takers.set(zone, take);
  return zone;
}

/** A button that opens the system's file chooser. The attributes are those of a file input. */
export function chooser(text, attributes, take) {
  const input = h("input", { type: "file", hidden: true, ...attributes });
  const opener = button(text, () => input.click());
  input.onchange = () => {
    const files = Array.from(input.files, (file) => ({ path: file.webkitRelativePath || file.name, file }));
    input.value = ""; // So that the same file can be chosen again.
    if (files.length) whileBusy(opener, () => take(files));
  };
  return [opener, input];
}

async function filesOf(entry) {
  if (entry.isFile) return { path: entry.fullPath.slice(1), file: await new Promise(entry.file.bind(entry)) };
  const [reader, children] = [entry.createReader(), []];
  // A folder's entries come in batches, of which the last is empty.
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length;) children.push(...batch);
  return (await Promise.all(children.map(filesOf))).flat();
}

function droppedFiles(item) {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  return entry?.isDirectory ? filesOf(entry) : { path: file.name, file };
}

const hasFiles = (event) => event.dataTransfer.types.includes("Files");
const highlight = (isOn) => activeZone()?.classList.toggle("ready", isOn);

addEventListener("dragover", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  if (!highlight(true)) event.dataTransfer.dropEffect = "none";
});

addEventListener("dragleave", () => highlight(false));

addEventListener("drop", (event) => {
  const zone = activeZone();
  if (!zone || !hasFiles(event)) return;
  event.preventDefault();
  highlight(false);
  const found = [...event.dataTransfer.items].filter((item) => item.kind === "file").map(droppedFiles);
  whileBusy(zone, async () => {
    zone.classList.add("reading");
    const files = (await Promise.all(found).finally(() => zone.classList.remove("reading"))).flat();
    if (!files.length) throw new Error("That folder is empty. Drop one with pictures in it.");
    await takers.get(zone)(files);
  });
});
