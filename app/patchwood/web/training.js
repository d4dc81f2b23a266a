// Starting jobs that train, and finding those that are under way.

import { call, get } from "./api.js";
import { ask, nameField } from "./dialog.js";
import { field, h, select } from "./dom.js";
import { go, toJob } from "./routes.js";

const METHODS = [
  ["auto", "auto: the best that the server can do"],
  ["forest", "forest: a density forest on SIFT"],
  ["subcategory", "subcategory: finds groups within each class"],
];

export async function train(request) {
  go(toJob((await call("POST", "jobs", { json: request })).id));
}

/** Train as an earlier job did, on the dataset as it is now. */
export async function trainAgain(jobId) {
  const { dataset, model, method, params, seed, activate } = await get(`jobs/${jobId}`);
  await train({ dataset, model, method, params, seed, activate });
}

export function askHowToTrain(dataset) {
  return ask({
    title: `Train on ${dataset}`,
    verb: "Train",
    content: [
      field("Method", select({ name: "method" }, METHODS)),
      nameField("Model", "model", dataset),
      field("Parameters", h("input", { name: "params", placeholder: "{}" }), [
        "A JSON object. The ",
        h("a", { href: "docs", target: "_blank" }, "API reference"),
        " lists them.",
      ]),
      h(
        "label.check",
        h("input", { type: "checkbox", name: "activate", checked: true }),
        "Make the new version active",
      ),
    ],
    submit: ({ params, activate, ...rest }) => train({ dataset, ...rest, params: parse(params), activate: !!activate }),
  });
}

function parse(params) {
  try {
    return JSON.parse(params.trim() || "{}");
  } catch {
    throw new Error('The parameters are not JSON. Write them like `{"trees": 10}`.');
  }
}

/** Links to the recent jobs that are still training, of those that `isWanted`. */
export async function jobsUnderWay(isWanted = () => true) {
  const { items } = await get("jobs");
  return items
    .filter((job) => job.kind === "train" && !job.ended_at && isWanted(job))
    .map(({ id, model }) =>
      h("p.note.news", h("b", model), " is being trained. ", h("a", { href: toJob(id) }, "Follow it")),
    );
}
