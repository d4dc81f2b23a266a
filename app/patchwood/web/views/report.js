// A version's quality on held-out pictures.

import { bar, h, hint, note, section, table } from "../dom.js";
import { number, percent } from "../format.js";
import { slicer } from "../lazy.js";
import { confusionMatrix } from "./confusion.js";
import { cellView } from "./verdicts.js";

export async function reportTab(subject) {
  const report = await subject.inspect("report");
  if (subject.query.label) return cellView(subject, report);

  const { accuracy, interval, balanced_accuracy, evaluated, validation, mistakes, warnings } = report;
  const review = mistakes.length
    ? h("a", { href: subject.link("mislabels") }, "Look for mislabels")
    : "None to look at";
  return [
    warnings.map(note),
    h(
      "dl.figures",
      figure("Accuracy", percent(accuracy), interval && `95% interval: ${interval.map(percent).join(" to ")}`),
      figure("Balanced accuracy", percent(balanced_accuracy), "Every class counts the same"),
      figure("Held-out pictures", number(evaluated), validation),
      figure("Mistakes", number(mistakes.length), review),
    ),
    evaluated > 0 && h("div.columns.fitted", confusionMatrix(subject, report), classTable(subject, report)),
  ];
}

const figure = (name, value, remark) => h("div.card", h("dt", name), h("dd.value", value), h("dd.hint", remark));

function classTable({ link }, { classes }) {
  const weakestFirst = Object.entries(classes).sort(([, a], [, b]) => (a.recall ?? 2) - (b.recall ?? 2));
  const row = ([label, { recall, precision, count }]) =>
    h(
      "tr",
      h("th", { scope: "row" }, h("a", { href: link("report", { label }) }, label)),
      h("td", h("span.gauge", bar(recall ?? 0), percent(recall))),
      h("td", percent(precision)),
      h("td", number(count)),
    );
  const body = h("tbody");
  return section(
    "Classes",
    hint("The weakest come first."),
    h("div.card.numbers", table(["Class", "Recall", "Precision", "Pictures"], body)),
    slicer(body, weakestFirst, row, { size: 20 }),
  );
}
