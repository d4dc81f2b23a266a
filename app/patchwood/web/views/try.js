// One picture's probabilities, the evidence behind them, and the same requests for a terminal.

import { call, formOf } from "../api.js";
import { curlLine } from "../curl.js";
import { bar, empty, failure, fill, h, hint, note, section, sentence, showBlob } from "../dom.js";
import { dropzone } from "../dropzone.js";
import { percent } from "../format.js";
import { slicer } from "../lazy.js";

// It outlives the view, so that switching versions compares them on the same picture.
let lastFile = null;

export async function tryTab({ name, shown }) {
  const result = h("div", { "aria-live": "polite" });
  const classify = (file) => {
    lastFile = file;
    const place = h("div", empty("Classifying…"));
    fill(result, place);
    answer(`models/${name}`, shown, file).then(
      (view) => fill(place, view),
      (error) => fill(place, failure(error.message)),
    );
  };
  if (lastFile) classify(lastFile);
  const help = "It is classified, and not stored.";
  return [dropzone("Drop a picture", help, { "Choose a picture": {} }, ([{ file }]) => classify(file)), result];
}

async function answer(model, { version, method }, file) {
  const send = (route, query) => call("POST", `${model}/${route}`, { query, body: formOf([file]) });
  const { results } = await send("classify", { version });
  const [{ label, confidence, unknown, subcategory, probabilities }] = results;
  const [heatMap, explainLine, list] = [h("div"), h("div"), h("ol.bars")];
  let explained;

  async function explain(label) {
    explained = label;
    heatMap.ariaBusy = "true";
    for (const choice of list.querySelectorAll("button")) choice.ariaPressed = choice.value === label;
    const query = { version, label };
    const [figure, line] = await send("explain", query).then(
      (png) => [heatMapFigure(png, label), curlLine(`${model}/explain`, query, file, "why.png")],
      (error) => [error.status === 409 ? empty(h("p", sentence(error.message))) : failure(error.message)],
    );
    if (explained !== label) return;
    fill(heatMap, figure).ariaBusy = null;
    fill(explainLine, line);
  }

  const row = ([value, probability]) =>
    h(
      "li",
      h("button", { value, onclick: () => explain(value) }, h("span", value), bar(probability), percent(probability)),
    );
  const more = slicer(
    list,
    Object.entries(probabilities).sort(([, a], [, b]) => b - a),
    row,
    { size: 6 },
  );
  fill(heatMap, empty("Drawing the heat map…"));
  explain(label);
  return [
    h(
      "div.card.panel.answer",
      original(file),
      heatMap,
      h(
        "div",
        h("h2", label, " ", h("span.hint", percent(confidence))),
        subcategory !== null && hint(`Sub-category: group ${subcategory}`),
        unknown && note("Unknown: this picture resembles none of the classes."),
        list,
        more,
        method !== "subcategory" && hint("Choose a class to see the forest's evidence for it."),
        method === "auto" && hint("The forest has only a part of the vote, and may disagree."),
      ),
    ),
    section("From a terminal", curlLine(`${model}/classify`, { version }, file), explainLine),
  ];
}

function original(file) {
  // The server reads formats that the browser may not, such as TIFF.
  const image = h("img", { alt: "", onerror: () => image.replaceWith(empty("This browser cannot show the format.")) });
  return h("figure", showBlob(image, file), h("figcaption.hint", file.name));
}

function heatMapFigure(png, label) {
  const caption = h("figcaption.hint", "Orange patches speak for ", h("b", label), ", and blue ones against.");
  return h("figure", showBlob(h("img", { alt: `Heat map for ${label}` }), png), caption);
}
