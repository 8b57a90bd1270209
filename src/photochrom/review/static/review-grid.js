// The grid. It is as tall as all its rows, but holds tiles only for those near the window.

import { find, latestOnly, make } from "./dom.js";
import { cards, fetchCards, LABELS, pictureOf } from "./review-cards.js";
import { complain } from "./status.js";

const NARROWEST_TILE = 170;
const SPARE_ROWS = 2;
const [grid, sheet] = [find("#grid"), find("#tiles")];
const fetching = latestOnly();
/** @type {Map<string, {tile: HTMLElement, card?: import("./review-cards.js").Card}>} */
const tiles = new Map();
export const list = { keys: /** @type {string[]} */ ([]), place: 0 };

export function layout() {
  const columns = Math.max(Math.floor(sheet.clientWidth / NARROWEST_TILE), 1);
  const width = sheet.clientWidth / columns;
  const height = Math.max(Math.round(width * 0.9), 1);
  return { columns, width, height, rows: Math.max(Math.floor(grid.clientHeight / height), 1) };
}

/** @param {HTMLElement} tile @param {import("./review-cards.js").Card} card */
function fill(tile, card) {
  const badge = LABELS[card.status] ?? (card.notes.length ? "Note" : "");
  const picture = tile.querySelector("img") ?? make("img", { alt: "", fetchPriority: "low" });
  const source = pictureOf(card, "thumbnail");
  if (card.version && picture.getAttribute("src") !== source) picture.src = source;
  tile.dataset.status = card.status;
  tile.title = [card.title, ...card.notes].join("\n");
  const name = card.title.slice(card.title.lastIndexOf("/") + 1);
  tile.replaceChildren(picture, make("small", {}, name), ...(badge ? [make("b", {}, badge)] : []));
}

export const nearWindow = () => [...tiles.keys()];

export function draw() {
  const { columns, width, height, rows } = layout();
  sheet.style.height = `${Math.ceil(list.keys.length / columns) * height}px`;
  const top = Math.floor(grid.scrollTop / height);
  const first = Math.max(top - SPARE_ROWS, 0) * columns;
  const keys = list.keys.slice(first, (top + rows + 2 + SPARE_ROWS) * columns);
  for (const [key, { tile }] of tiles) {
    if (keys.includes(key)) continue;
    tile.querySelector("img")?.removeAttribute("src"); // cancels the request, if it still waits
    tile.remove();
    tiles.delete(key);
  }
  for (const [offset, key] of keys.entries()) {
    const [place, card] = [first + offset, cards.get(key)];
    const entry = tiles.get(key) ?? { tile: make("div", { className: "tile", role: "option" }) };
    const { tile } = entry;
    if (!tiles.has(key)) sheet.append(Object.assign(tile, { id: `tile-${key}` }));
    if (card && card !== entry.card) fill(tile, card);
    tiles.set(key, { tile, card: card ?? entry.card });
    tile.dataset.place = String(place);
    tile.ariaPosInSet = String(place + 1);
    tile.ariaSetSize = String(list.keys.length);
    tile.ariaSelected = String(place === list.place);
    Object.assign(tile.style, {
      left: `${(place % columns) * width}px`,
      top: `${Math.floor(place / columns) * height}px`,
      width: `${width}px`,
      height: `${height}px`,
    });
  }
  grid.setAttribute("aria-activedescendant", `tile-${list.keys[list.place]}`);
  if (keys.some((key) => !cards.has(key))) {
    fetching(() => fetchCards(keys).then(() => requestAnimationFrame(draw), complain));
  }
}

/** Scrolls no further than it takes to show the selected tile. */
export function reveal() {
  const { columns, height } = layout();
  const top = Math.floor(list.place / columns) * height;
  sheet.style.height = `${Math.ceil(list.keys.length / columns) * height}px`;
  grid.scrollTop = Math.min(Math.max(grid.scrollTop, top + height + 12 - grid.clientHeight), top);
  draw();
}

grid.addEventListener("scroll", draw);
new ResizeObserver(reveal).observe(grid);
