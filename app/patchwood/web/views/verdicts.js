// Held-out pictures with what the model made of them: the likely mislabels, and one cell of the confusion matrix.

import { empty, h, hint, section } from "../dom.js";
import { count } from "../format.js";
import { IN_SHEETS, slicer } from "../lazy.js";
import { pictureCard } from "../picture.js";

export async function mislabelsTab({ shown, inspect }) {
  const { suspects } = await inspect("report");
  if (!suspects.length) return empty("No picture could be held out. Add more of each class, and train again.");
  const wrong = suspects.filter(({ label, predicted }) => label !== predicted);
  const right = suspects.filter(({ label, predicted }) => label === predicted);
  return [
    section(
      "Likely mislabels",
      hint(
        "The model disagreed with these before it had seen them. Relabel those that it is right about, then train again.",
      ),
      wrong.length ? modelGallery(shown, wrong, { size: 24 }) : empty("It agreed with every label."),
    ),
    shown.dataset &&
      right.length > 0 &&
      section(
        "Close calls",
        hint("It agreed with these. The least sure come first."),
        modelGallery(shown, right, { size: 12 }),
      ),
  ];
}

/** Without `predicted`, it shows the label's whole row. */
export function cellView({ shown, query: { label, predicted }, link }, { suspects }) {
  const found = suspects.filter((own) => own.label === label && (!predicted || own.predicted === predicted));
  return section(
    `${count(found.length, "picture")} of ${label}${predicted ? ` taken for ${predicted}` : ""}`,
    hint(h("a", { href: link("report") }, "Back to the report")),
    modelGallery(shown, found, { endless: true }),
  );
}

/** Pictures that a version knows by their ids. */
export function modelGallery({ dataset }, pictures, options) {
  if (!dataset) return empty("An imported version comes without its pictures. Train here to see them.");
  const list = h("div.gallery");
  const card = (picture) => pictureCard(dataset, picture, { mayBeStale: true });
  return [list, slicer(list, pictures, card, { ...IN_SHEETS, ...options })];
}
