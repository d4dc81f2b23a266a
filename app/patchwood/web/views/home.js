// Every dataset and model, and the place to start a new one.

import { call, formOf, getAll } from "../api.js";
import { ask, nameField, nameFrom } from "../dialog.js";
import { empty, h, hint, section, titleBar } from "../dom.js";
import { chooser } from "../dropzone.js";
import { count, datasetSize, percent } from "../format.js";
import { slicer } from "../lazy.js";
import { go, toDataset, toModel } from "../routes.js";
import { jobsUnderWay } from "../training.js";
import { uploadZone } from "../upload.js";

const LAYOUT = "One folder a class, as in parts/dent/1.jpg. A few pictures of each will do.";

export async function homeView() {
  const [datasets, models, jobs] = await Promise.all([getAll("datasets"), getAll("models"), jobsUnderWay()]);
  return [
    titleBar(
      "Datasets and models",
      "Add labelled pictures, train, look at the mistakes, and train again.",
      chooser("Import a model", { accept: ".patchwood" }, importModel),
    ),
    jobs,
    h("div.welcome", uploadZone("Drop a folder or an archive to make a dataset", LAYOUT)),
    h(
      "div.columns",
      section("Datasets", links(datasets, datasetLink, "None yet. Drop your pictures above.")),
      section("Models", links(models, modelLink, "None yet. Open a dataset and press Train.")),
    ),
  ];
}

function links(items, link, advice) {
  const list = h("ul.card.links");
  return items.length ? [list, slicer(list, items, (item) => h("li", link(item)))] : empty(advice);
}

const datasetLink = (dataset) =>
  h("a", { href: toDataset(dataset.name) }, h("b", dataset.title ?? dataset.name), hint(datasetSize(dataset)));

function modelLink({ name, versions, active_version }) {
  const accuracy = versions.find(({ version }) => version === active_version)?.quality.accuracy;
  const summary = count(versions.length, "version") + (accuracy == null ? "" : ` · ${percent(accuracy)} accurate`);
  return h("a", { href: toModel(name) }, h("b", name), hint(summary));
}

function importModel([{ path, file }]) {
  return ask({
    title: `Import ${path}`,
    verb: "Import",
    content: [
      nameField("Model", "name", nameFrom(path)),
      hint("If the model exists, it gets a version that is not active."),
    ],
    async submit({ name }, signal) {
      await call("POST", `models/${name}/import`, { body: formOf([file]), signal });
      go(toModel(name, "versions"));
    },
  });
}
