// What the server has said about pictures. Only those in or near the window are asked for.

import { json } from "./store.js";

/**
 * @typedef {{
 *   key: string, title: string, status: string, notes: string[], uncertainty: number | null,
 *   variants: number[], variant: number | null, version: string | null,
 * }} Card
 */

const MOST_AT_ONCE = 200;
/** @type {Record<string, string>} */
export const LABELS = { approved: "Approved", fixed: "Fixed", skipped: "Skipped" };
/** @type {Map<string, Card>} */
export const cards = new Map();

/** Asks for those that are not known, or with `again` for all. @param {string[]} keys */
export async function fetchCards(keys, again = false) {
  const missing = again ? keys : keys.filter((key) => !cards.has(key));
  for (let start = 0; start < missing.length; start += MOST_AT_ONCE) {
    const query = missing.slice(start, start + MOST_AT_ONCE).map((key) => `key=${key}`);
    for (const card of await json(`review/pictures?${query.join("&")}`)) {
      if (again || !cards.has(card.key)) cards.set(card.key, card);
    }
  }
}

/** @param {Card} card @param {"thumbnail" | "after" | "before"} kind @param {number | null} variant */
export function pictureOf(card, kind, variant = null) {
  const query = variant ? `variant=${variant}&` : "";
  return `api/review/pictures/${card.key}/${kind}?${query}version=${card.version}`;
}
