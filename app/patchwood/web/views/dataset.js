// A dataset's classes, each with a few of its pictures.

import { get, getAll, remove } from "../api.js";
import { askToDelete } from "../dialog.js";
import { button, empty, fill, h, hint, note, section, titleBar } from "../dom.js";
import { byName, count, datasetSize } from "../format.js";
import { IN_SHEETS, PAGE_SIZE, pager, slicer, whenVisible } from "../lazy.js";
import { pictureCard, thumbnail } from "../picture.js";
import { go, toDataset, toHome, toModel } from "../routes.js";
import { askHowToTrain, jobsUnderWay, train } from "../training.js";
import { uploadZone } from "../upload.js";

const PREVIEWS = 6;
const MOST_WITHOUT_SEARCH = 12;

export async function datasetView(name) {
  const [dataset, models, jobs] = await Promise.all([
    get(`datasets/${name}`),
    getAll("models"),
    jobsUnderWay((job) => job.dataset === name),
  ]);
  const classes = Object.entries(dataset.classes).sort(([a], [b]) => byName(a, b));
  const canTrain = classes.filter(([, size]) => size).length > 1;
  const modelLinks = models
    .filter(({ versions }) => versions.some((version) => version.dataset === name))
    .map((model) => [" · model ", h("a", { href: toModel(model.name) }, model.name)]);
  return [
    titleBar(
      dataset.title ?? name,
      [dataset.title && dataset.title !== name && `dataset ${name} · `, datasetSize(dataset), modelLinks],
      button("Delete…", () => askToErase(dataset), "quiet"),
      canTrain && [
        button("Options…", () => askHowToTrain(name)),
        button("Train", () => train({ dataset: name }), "primary"),
      ],
    ),
    dataset.description && h("p", dataset.description),
    jobs,
    !canTrain && note("Training needs pictures of at least two classes. Add more below."),
    uploadZone("Drop more pictures", "Class folders, an archive, or loose pictures of one class.", dataset),
    searchableClasses(name, classes),
    dataset.unlabelled > 0 && (await unlabelledPictures(dataset)),
    h("p.hint", "Custom Vision project id: ", h("code", dataset.id)),
  ];
}

async function unlabelledPictures({ name, unlabelled }) {
  const pageAfter = (after) => get(`datasets/${name}/images`, { unlabelled: true, limit: PAGE_SIZE, after });
  const list = h("div.gallery");
  return section(
    "Without a label",
    hint(`Training leaves out ${count(unlabelled, "picture")}. Open one to label it.`),
    list,
    pager(list, await pageAfter(), pageAfter, (picture) => pictureCard(name, picture), IN_SHEETS),
  );
}

function searchableClasses(dataset, classes) {
  const results = h("div");
  const show = (text) => {
    const found = classes.filter(([label]) => label.toLowerCase().includes(text.trim().toLowerCase()));
    const list = h("ul.classes");
    const more = slicer(list, found, (own) => classCard(dataset, ...own), { endless: true });
    fill(results, list, more, text && !found.length && empty("No class has that in its name."));
  };
  show("");
  const oninput = ({ target }) => show(target.value);
  const search = h("input.search", {
    type: "search",
    placeholder: "Find a class",
    "aria-label": "Find a class",
    oninput,
  });
  return [classes.length > MOST_WITHOUT_SEARCH && search, results];
}

function classCard(dataset, label, size) {
  const mosaic = h("div.mosaic");
  whenVisible(mosaic, async (signal) => {
    const { items } = await get(`datasets/${dataset}/images`, { label, limit: PREVIEWS }, signal);
    fill(
      mosaic,
      items.map(({ id }) => thumbnail(dataset, id)),
    );
  });
  const caption = h("div.caption", h("b", label), hint(count(size, "picture")));
  return h("li.card", h("a", { href: toDataset(dataset, label) }, mosaic, caption));
}

function askToErase(dataset) {
  return askToDelete(dataset.name, `Its ${datasetSize(dataset)} will be gone for good. Its models stay.`, async () => {
    await remove(`datasets/${dataset.name}`);
    go(toHome);
  });
}
