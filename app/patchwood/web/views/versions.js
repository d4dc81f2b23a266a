// A model's versions side by side: compare, promote, export and delete.

import { get, remove } from "../api.js";
import { askToDelete } from "../dialog.js";
import { button, h, hint, section } from "../dom.js";
import { count, fileSize, moment, percent, sum } from "../format.js";
import { slicer } from "../lazy.js";
import { go, toHome, toModel } from "../routes.js";

const DOWNLOAD_MILLISECONDS = 60_000;

export async function versionsTab({ name, versions, activate }) {
  const path = `models/${name}`;
  const deleter = (text, what, consequence, path, next) =>
    button(text, () => askToDelete(what, consequence, () => remove(path).then(() => go(next))), "quiet");

  function row({ version, aliases, quality, method, features, pictures, size, created_at }) {
    const badges = aliases.map((alias) => [" ", h(alias === "active" ? "span.badge.on" : "span.badge", alias)]);
    const title = h("h3", h("a", { href: toModel(name, "report", { version }) }, `Version ${version}`), badges);
    const facts = [moment(created_at), `${method} on ${features}`, count(sum(pictures), "picture"), fileSize(size)];
    const deletion = [`version ${version}`, "It will be gone for good.", `${path}/versions/${version}`];
    return h(
      "li",
      h("div", title, hint(facts.join(" · "))),
      h(
        "div",
        h("b", percent(quality.accuracy)),
        hint(quality.interval?.map(percent).join(" to ") ?? "Too few pictures"),
      ),
      h(
        "div.actions",
        !aliases.length && deleter("Delete…", ...deletion, toModel(name, "versions")),
        !aliases.includes("active") && button("Make active", () => activate(version)),
        button("Export", async () => save(await get(`${path}/export`, { version }), `${name}.patchwood`)),
      ),
    );
  }

  const list = h("ul.card.versions");
  const consequence = `Its ${count(versions.length, "version")} will be gone for good. Its dataset stays.`;
  return section(
    "Versions",
    hint("Requests that name no version get the active one. Each accuracy is on that version's own held-out pictures."),
    list,
    slicer(list, versions, row),
    deleter("Delete the model…", name, consequence, path, toHome),
  );
}

/** A plain link to the file could not carry the key. */
function save(blob, download) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MILLISECONDS);
}
