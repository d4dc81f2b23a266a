// Calls to the server. Addresses are relative, so that the page also works under a proxy's prefix.

import { askForKey, storedKey } from "./key.js";
import { withQuery } from "./routes.js";

const UNREACHABLE = "The server cannot be reached. Check that `patchwood serve` is running, then try again.";

export const urlOf = (path, query) => new URL(withQuery(`v1/${path}`, query), document.baseURI).href;

export const get = (path, query, signal) => call("GET", path, { query, signal });
export const remove = (path) => call("DELETE", path);

/** Resolve to the reply's JSON, or else to its bytes. A failure has the server's message and `status`. */
export async function call(method, path, { query, json, ...options } = {}) {
  const key = storedKey();
  const request = { method, headers: key ? { Authorization: `Bearer ${key}` } : {}, ...options };
  if (json) {
    request.headers["Content-Type"] = "application/json";
    request.body = JSON.stringify(json);
  }
  const response = await (options.onProgress ? upload : fetch)(urlOf(path, query), request).catch((error) => {
    throw error.name === "AbortError" ? error : new Error(UNREACHABLE);
  });
  if (response.status === 204) return null;
  const content = await (response.headers.get("Content-Type")?.includes("json") ? response.json() : response.blob());
  if (response.ok) return content;

  const { status } = response;
  const needsKey = status === 401 || (status === 403 && key);
  if (needsKey && (await askForKey(key, status))) return call(method, path, { query, json, ...options });
  throw Object.assign(new Error(content.detail ?? `The server answered with the status ${status}.`), { status });
}

/** Every item of a list. */
export async function getAll(path, after) {
  const { items, next } = await get(path, { limit: 1000, after });
  return next ? items.concat(await getAll(path, next)) : items;
}

/** For `.catch`: one status is no failure, but stands for null. */
export const nullIf = (status) => (error) => (error.status === status ? null : Promise.reject(error));

export function formOf(files) {
  const form = new FormData();
  for (const file of files) form.append("file", file);
  return form;
}

/** Like `fetch`, which cannot tell how much it has sent. */
function upload(url, { method, headers, body, signal, onProgress }) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, url);
    for (const header of Object.entries(headers)) request.setRequestHeader(...header);
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onload = () => {
      const headers = { "Content-Type": request.getResponseHeader("Content-Type") };
      resolve(new Response(request.response, { status: request.status, headers }));
    };
    request.onerror = () => reject(new Error());
    request.onabort = () => reject(signal.reason);
    signal?.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}
