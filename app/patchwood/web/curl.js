// The `curl` line for a request that sends one picture.

import { urlOf } from "./api.js";
import { button, h } from "./dom.js";
import { storedKey } from "./key.js";

const forShell = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
// In a form field, curl gives commas, semicolons and quotes a meaning of its own.
const forCurl = (name) => (/^\w[\w.-]*$/.test(name) ? name : `"${name.replace(/["\\]/g, "\\$&")}"`);

export function curlLine(path, query, file, output) {
  const words = ["-F", `file=@${forCurl(file.name)}`, urlOf(path, query), ...(output ? ["-o", output] : [])];
  const authorization = storedKey() ? '-H "Authorization: Bearer $KEY" ' : "";
  const code = h("code", `curl ${authorization}${words.map(forShell).join(" ")}`);
  const copy = button("Copy", async () => {
    getSelection().selectAllChildren(code);
    // A page that came over plain HTTP from another machine has no `clipboard`.
    await (navigator.clipboard?.writeText(code.textContent) ?? document.execCommand("copy"));
  });
  return h("div.command", code, copy);
}
