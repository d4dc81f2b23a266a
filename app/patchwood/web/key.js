// The server's key. It is kept until the tab is closed.

import { ask } from "./dialog.js";
import { failure, field, h } from "./dom.js";

const ITEM = "patchwood-key";
const REFUSALS = { 401: "That key is wrong.", 403: "That key can only classify. This page needs the full key." };

const forgetButton = document.getElementById("forget-key");
let asking = null;

export const storedKey = () => sessionStorage.getItem(ITEM);

/** Resolve to whether there is now another key to try. Requests that were refused together share one question. */
export async function askForKey(refusedKey, status) {
  if (storedKey() !== refusedKey) return true;
  asking ??= ask({
    title: "This server needs a key",
    verb: "Unlock",
    content: [
      field("Key", h("input", { name: "key", type: "password", required: true, pattern: "\\s*[!-~]+\\s*" }), [
        "Run ",
        h("code", "patchwood key"),
        " on the server to see it. It is kept until you close this tab.",
      ]),
      refusedKey && failure(REFUSALS[status]),
    ],
    submit({ key }) {
      sessionStorage.setItem(ITEM, key.trim());
      forgetButton.hidden = false;
    },
  }).finally(() => (asking = null));
  return asking;
}

forgetButton.hidden = !storedKey();
forgetButton.onclick = () => {
  sessionStorage.removeItem(ITEM);
  location.reload();
};
