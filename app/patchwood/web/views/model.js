// What the views of a model share: its title, the choice of version, and the tabs.

import { call, get } from "../api.js";
import { button, empty, failure, h, note, select, sentence, titleBar } from "../dom.js";
import { count, sum } from "../format.js";
import { go, refresh, toDataset, toHome, toModel } from "../routes.js";
import { jobsUnderWay, trainAgain } from "../training.js";
import { reportTab } from "./report.js";
import { subcategoriesTab } from "./subcategories.js";
import { tryTab } from "./try.js";
import { mislabelsTab } from "./verdicts.js";
import { versionsTab } from "./versions.js";
import { weightsTab } from "./weights.js";

const TABS = new Map([
  ["report", { title: "Report", view: reportTab }],
  ["mislabels", { title: "Mislabels", view: mislabelsTab }],
  ["try", { title: "Try it", view: tryTab }],
  ["weights", { title: "MAP weights", view: weightsTab }],
  ["subcategories", { title: "Sub-categories", view: subcategoriesTab }],
  ["versions", { title: "Versions", view: versionsTab }],
]);

export async function modelView(name, wantedTab, query) {
  const tab = TABS.has(wantedTab) ? wantedTab : "report";
  const [model, jobs] = await Promise.all([get(`models/${name}`), jobsUnderWay((job) => job.model === name)]);
  const versions = model.versions.toSorted((a, b) => b.version - a.version);
  if (!versions.length)
    return titleBar(name, ["It has no versions. ", h("a", { href: toHome }, "Train or import one.")]);

  const numbered = (number) => versions.find(({ version }) => version === Number(number));
  const shown = numbered(query.version) ?? numbered(model.active_version) ?? versions[0];
  const { version } = shown;
  // What a tab is given.
  const subject = {
    name,
    versions,
    shown,
    query,
    inspect: (what) => get(`models/${name}/${what}`, { version }),
    link: (tab, query) => toModel(name, tab, { version, ...query }),
    activate: (version) => call("PUT", `models/${name}/aliases/active`, { json: { version } }).then(refresh),
  };

  const options = versions.map(({ version }) => [
    version,
    `Version ${version}${version === model.active_version ? " (active)" : ""}`,
  ]);
  const onchange = ({ target }) => go(toModel(name, tab, { ...query, version: target.value }));
  const tabLink = ([key, { title }]) =>
    h("a", { id: `tab-${key}`, href: subject.link(key), "aria-current": key === tab && "page" }, title);
  return [
    titleBar(
      name,
      origin(shown),
      select({ id: "version", "aria-label": "Version", onchange }, options, version),
      version !== model.active_version && tab !== "versions" && button("Make active", () => subject.activate(version)),
      shown.job && button("Train again", () => trainAgain(shown.job), "primary"),
    ),
    h("nav.tabs", { "aria-label": "Model" }, [...TABS].map(tabLink)),
    jobs,
    query.version &&
      !numbered(query.version) &&
      note(`There is no version ${query.version}. This is version ${version}.`),
    tab === "report" && shown.notice && note(shown.notice),
    await TABS.get(tab)
      .view(subject)
      .catch((error) => refusal(error, shown)),
  ];
}

function origin({ method, features, pictures, dataset }) {
  const source = dataset ? [" of ", h("a", { href: toDataset(dataset) }, dataset)] : " · imported";
  return [`${method} on ${features} · ${count(sum(pictures), "picture")}`, source];
}

/** 409 says that the version's method has nothing to show on this tab. */
function refusal(error, { dataset }) {
  if (error.status !== 409) return empty(failure(error.message), button("Try again", refresh));
  const advice = dataset && h("p", "Open ", h("a", { href: toDataset(dataset) }, dataset), " and press Options.");
  return empty(h("p", sentence(error.message)), advice);
}
