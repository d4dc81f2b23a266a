// Modal dialogs. The browser traps the focus, closes them on Escape, and gives the focus back.

import { button, failure, field, fill, h, whileBusy } from "./dom.js";

/**
 * Show a form, and pass its values to `submit`, with a signal that fires when the dialog closes.
 * If that fails, the form stays as it is and shows why. Resolve to whether it succeeded.
 * `aside` makes a further button, given a function that closes the dialog.
 */
export function ask({ title, content, verb, submit, kind = "primary", aside }) {
  const [closing, problem] = [new AbortController(), h("div")];
  const confirm = h(`button.${kind}`, verb);
  const send = async () => {
    fill(problem);
    await submit?.(Object.fromEntries(new FormData(form)), closing.signal);
    dialog.close("done");
  };
  const onsubmit = (event) => {
    event.preventDefault();
    whileBusy(confirm, send, (error) => fill(problem, failure(error.message)));
  };
  const cancel = submit && button("Cancel", () => dialog.close());
  const actions = h(
    "div.actions",
    aside?.(() => dialog.close()),
    cancel,
    confirm,
  );
  const form = h("form", { onsubmit }, h("h2", title), content, problem, actions);
  const dialog = h("dialog", { "aria-label": title }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      closing.abort();
      dialog.remove();
      resolve(dialog.returnValue === "done");
    };
  });
}

/** Ask before something that cannot be undone. The focus starts on "Cancel". */
export function askToDelete(what, consequence, submit) {
  return ask({ title: `Delete ${what}?`, content: h("p", consequence), verb: "Delete", kind: "danger", submit });
}

/** The field for a dataset's or a model's name. */
export function nameField(title, name, value) {
  const input = h("input", { name, value, required: true, pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]{0,63}" });
  return field(title, input, "Letters from A to Z, digits, “.”, “_” and “-”.");
}

/** A valid name that is close to that of a file or folder. */
export function nameFrom(path) {
  const stem = path.split("/")[0].replace(/(\.tar)?\.\w+$/, "");
  const unaccented = stem.normalize("NFKD").replace(/\p{M}/gu, "");
  return unaccented
    .replace(/[^\w.-]+/g, "-")
    .replace(/^[._-]+|-$/g, "")
    .slice(0, 64);
}

/** The field for a class, which suggests the dataset's own. */
export function classField(title, { classes }, attributes, help) {
  const input = h("input", { name: "label", list: "classes", autocomplete: "off", ...attributes });
  const options = Object.keys(classes).map((value) => h("option", { value }));
  return [field(title, input, help), h("datalist", { id: "classes" }, options)];
}
