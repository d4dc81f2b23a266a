// Building blocks. Strings only ever become text nodes or attribute values.

/** Make an element, as in `h("a.button", { href, onclick }, "Open")`. The attributes are optional. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (isShown(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replace an element's children. Arrays are flattened; false, null and undefined are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isShown));
  return element;
}

const isShown = (value) => value !== false && value != null;

/** The server's messages start in lower case and mark code with backticks. */
export function sentence(message) {
  const text = message.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));
  return text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? h("code", part) : part));
}

export const note = (message) => h("p.note", sentence(message));
export const failure = (message) => h("p.note.failure", { role: "alert" }, sentence(message));
export const empty = (...children) => h("div.empty", children);
export const heading = (...children) => h("h1", { tabindex: -1 }, children);
export const section = (title, ...children) => h("section", h("h2", title), children);
export const hint = (...children) => h("p.hint", children);
export const field = (name, control, help) => h("label.field", h("span", name), control, help && h("small", help));
export const bar = (share) => h("span.bar", { "--share": share });

export function titleBar(title, subtitle, ...actions) {
  return h("div.title", h("div", heading(title), hint(subtitle)), h("div.actions", actions));
}

/** A select of [value, text] pairs. */
export function select(attributes, options, chosen) {
  const option = ([value, text]) => h("option", { value, selected: value === chosen }, text);
  return h("select", attributes, options.map(option));
}

export function table(headings, body) {
  const head = h(
    "thead",
    h(
      "tr",
      headings.map((text) => h("th", { scope: "col" }, text)),
    ),
  );
  return h("div.scroller", h("table", head, body));
}

/** A button that ignores clicks while its action runs, and tells if that fails. */
export function button(text, action, kind = "plain") {
  const element = h(`button.${kind}`, { type: "button", onclick: () => whileBusy(element, action) }, text);
  return element;
}

/** It is not `disabled` meanwhile, since that would lose the keyboard's place. */
export async function whileBusy(element, action, onError = announce) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    if (error.name !== "AbortError") onError(error);
  } finally {
    element.ariaBusy = null;
  }
}

export function announce(error) {
  fill(document.getElementById("alerts"), h("p", sentence(error.message)), button("Dismiss", dismissAlerts));
}

export const dismissAlerts = () => fill(document.getElementById("alerts"));

/** Show a blob in an image, and free it once that is done. */
export function showBlob(image, blob) {
  image.src = URL.createObjectURL(blob);
  image.onload = image.onerror = () => URL.revokeObjectURL(image.src);
  return image;
}
