// Only what is on the screen is fetched or built, so that a view costs the same for 100 pictures as for 100,000.

import { button, h } from "./dom.js";

export const PAGE_SIZE = 48;

const watchers = new WeakMap();
const observer = new IntersectionObserver(
  (entries) => entries.forEach(({ target, isIntersecting }) => watchers.get(target)(isIntersecting)),
  { rootMargin: "300px" },
);

/** Run `load` when the element nears the screen, until it succeeds. Its signal fires if the element leaves first. */
export function whenVisible(element, load) {
  let loading;
  watchers.set(element, async (isVisible) => {
    loading?.abort();
    if (!isVisible) return;
    loading = new AbortController();
    try {
      await load(loading.signal);
      observer.unobserve(element);
    } catch (error) {
      if (error.name !== "AbortError") element.title = error.message;
    }
  });
  observer.observe(element);
  return element;
}

/**
 * Fill `list` a page at a time, and return a button for the next one. `pageAfter(cursor)` gives `{items, next}`, as the
 * server does. An `endless` list presses the button itself when that nears the screen. `wrap` groups a page's items.
 */
export function pager(list, first, pageAfter, render, { endless = false, wrap = (added) => added } = {}) {
  let cursor;
  const add = ({ items, next }) => {
    const added = items.map(render);
    list.append(...wrap(added));
    // The keyboard goes on from the first new item.
    if (document.activeElement === more) added[0]?.querySelector("a, button")?.focus();
    cursor = next;
    more.hidden = next === null;
    if (!endless) return;
    observer.unobserve(more); // Observing anew reports it again if it is still in sight.
    observer.observe(more);
  };
  const more = button("Show more", async () => add(await pageAfter(cursor)), "more");
  watchers.set(more, (isVisible) => isVisible && more.click());
  add(first);
  return more;
}

/** The same for items that are all at hand. */
export function slicer(list, items, render, { size = PAGE_SIZE, ...options } = {}) {
  const from = (start) => ({
    items: items.slice(start, start + size),
    next: start + size < items.length ? start + size : null,
  });
  return pager(list, from(0), from, render, options);
}

/** The options for a list of picture cards, whose pages the browser can then skip one by one. */
export const IN_SHEETS = { wrap: (cards) => [h("ul.sheet", cards)] };
