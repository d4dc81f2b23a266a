// A job's progress. When it succeeds, the new version's report takes its place.

import { call, get } from "../api.js";
import { button, failure, fill, h, heading, hint, note, sentence } from "../dom.js";
import { toDataset, toModel } from "../routes.js";
import { trainAgain } from "../training.js";

const POLL_SECONDS = 0.3;
const RETRY_MILLISECONDS = 2000;

export async function jobView(id) {
  const [path, address] = [`jobs/${id}`, location.hash];
  const first = await get(path);
  const [progress, stage, trouble] = [h("progress", { "aria-label": "Training" }), h("p.stage"), h("div")];
  const cancel = button("Cancel training", () => call("POST", `${path}/cancel`));
  const body = h("div.progress", progress, stage, trouble, h("div.actions", cancel));

  function show(job) {
    if (location.hash !== address) return;
    if (job.status === "succeeded") location.replace(toModel(job.model, "report", { version: job.version }));
    else if (job.ended_at) fill(body, ending(job));
    progress.value = job.progress;
    const queued = "Waiting for a worker. If none is busy, start one with `patchwood worker`.";
    fill(stage, sentence(job.status === "queued" ? queued : `${Math.floor(100 * job.progress)}% · ${job.stage}`));
    fill(trouble, job.notice && note(job.notice));
  }

  async function follow() {
    for (let job; !job?.ended_at && location.hash === address;) {
      try {
        job = await get(path, { wait: POLL_SECONDS });
        show(job);
      } catch (error) {
        fill(trouble, failure(error.message));
        if (error.status < 500) return;
        // The server may be restarting, which the job survives.
        await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
      }
    }
  }

  show(first);
  follow();
  const source = [
    `With the method ${first.method}, on `,
    h("a", { href: toDataset(first.dataset) }, first.dataset),
    ".",
  ];
  return h(
    "div.card.job",
    heading(`Training ${first.model}`),
    hint(source, " It goes on if you leave this page."),
    body,
  );
}

function ending({ id, error }) {
  return [
    error ? failure(error) : h("p", { role: "status" }, "Training was cancelled, and made no version."),
    h(
      "div.actions",
      button("Train again", () => trainAgain(id)),
    ),
  ];
}
