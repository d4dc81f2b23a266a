// Shows the view that the address names.

import { button, dismissAlerts, empty, failure, fill, h, heading } from "./dom.js";
import { currentRoute, refresh, toHome } from "./routes.js";
import { classView } from "./views/class.js";
import { datasetView } from "./views/dataset.js";
import { homeView } from "./views/home.js";
import { jobView } from "./views/job.js";
import { modelView } from "./views/model.js";

const main = document.querySelector("main");
let latest;

function viewOf({ kind, name, tab, query }) {
  if (kind === "datasets") return query.label ? classView(name, query.label) : datasetView(name);
  if (kind === "models") return modelView(name, tab, query);
  return kind === "jobs" ? jobView(name) : homeView();
}

function errorView(error) {
  const actions = h("div.actions", button("Try again", refresh), h("a", { href: toHome }, "All datasets and models"));
  // After the semicolon comes a remedy for programs.
  if (error.status === 404) return empty(heading("Not found"), failure(error.message.split(";")[0]), actions);
  return empty(heading("This could not be shown"), failure(error.message), actions);
}

async function show() {
  main.ariaBusy = "true";
  const loading = (latest = viewOf(currentRoute()).catch(errorView));
  const view = await loading;
  if (loading !== latest) return;

  const focused = document.activeElement.id;
  dismissAlerts();
  fill(main, view).ariaBusy = null;
  const title = main.querySelector("h1");
  document.title = `${title.textContent} · Patchwood`;
  ((focused && document.getElementById(focused)) || title).focus({ preventScroll: true });
  scrollTo(0, history.state?.scrollY ?? 0);
}

// The browser would restore the position before the view is there.
history.scrollRestoration = "manual";
addEventListener("scrollend", () => main.ariaBusy || history.replaceState({ scrollY }, ""));
addEventListener("popstate", () => document.querySelectorAll("dialog").forEach((dialog) => dialog.close()));
addEventListener("hashchange", show);
show();
