// The current colour, the model's suggestions, and palettes that last from photo to photo.

import { ask, find, icon, input, make } from "./dom.js";
import { about, json, state } from "./store.js";
import { isBusy } from "./status.js";

/** @import { Point } from "./store.js" */

const STORAGE = "photochrom-palettes";
const STARTERS = {
  Cloth: [
    "#8a2f2a",
    "#c9782e",
    "#d1b04a",
    "#5d6b35",
    "#2f6b5a",
    "#2e4a85",
    "#7fa6cf",
    "#6b3f78",
    "#d496a3",
    "#6e4b30",
    "#808080",
  ],
  "Skin and hair": [
    "#f0cdb8",
    "#dba98a",
    "#c08a62",
    "#966142",
    "#6b422c",
    "#46291b",
    "#b8605c",
    "#cfa968",
    "#93451f",
  ],
  Outdoors: [
    "#8db7e3",
    "#4f86b8",
    "#3d7378",
    "#6f9140",
    "#3d5c2b",
    "#c9b380",
    "#8a6a48",
    "#a5523a",
  ],
};
const chooser = /** @type {HTMLSelectElement} */ (find("#palettes"));
const toggle = make("button", { id: "palette-toggle" });
let timer = 0;
let asked = 0;

export const currentColor = () => input("#color").value;

/** @param {string} color */
export function setColor(color) {
  input("#color").value = input("#hex").value = color;
  document.body.style.setProperty("--color", color);
  showToggle();
}

/** @param {string} color */
function swatch(color) {
  const button = make("button", { ariaLabel: color, title: color, onclick: () => setColor(color) });
  button.style.background = color;
  return button;
}

/** Once the pointer has rested. @param {Point | null} point */
export function suggestAt(point) {
  clearTimeout(timer);
  if (!point || !state) return;
  const [x, y] = point;
  if (x < 0 || y < 0 || x >= state.width || y >= state.height) return;
  timer = setTimeout(async () => {
    if (isBusy()) return suggestAt(point);
    const mine = ++asked;
    const colors = await json(about("suggestions", { x, y })).catch(() => null);
    if (colors && mine === asked) find("#suggestions").replaceChildren(...colors.map(swatch));
  }, 250);
}

/** @returns {Map<string, string[]>} */
const palettes = () =>
  new Map(JSON.parse(localStorage.getItem(STORAGE) ?? "null") ?? Object.entries(STARTERS));

/** @param {(all: Map<string, string[]>) => unknown} change @param {string} [choose] */
function changePalettes(change, choose) {
  const all = palettes();
  change(all);
  localStorage.setItem(STORAGE, JSON.stringify([...all]));
  showPalettes(choose);
}

function showPalettes(choose = chooser.value) {
  const all = palettes();
  chooser.replaceChildren(
    ...[...all.keys()].map((name) => new Option(name, name, false, name === choose)),
  );
  find("#palette").replaceChildren(...(all.get(chooser.value) ?? []).map(swatch), toggle);
  showToggle();
}

function showToggle() {
  const name = chooser.value;
  const colors = palettes().get(name) ?? [];
  const held = colors.includes(currentColor());
  const label = held
    ? "Take the current colour out of this palette"
    : "Add the current colour to this palette";
  const next = held
    ? colors.filter((color) => color !== currentColor())
    : [...colors, currentColor()];
  const onclick = () => changePalettes((every) => every.set(name || "My colours", next));
  Object.assign(toggle, { ariaLabel: label, title: label, onclick }).replaceChildren(
    icon(held ? "minus" : "plus"),
  );
}

input("#color").oninput = () => setColor(currentColor());
input("#hex").onchange = () => {
  const digits = input("#hex").value.replace("#", "").toLowerCase();
  if (digits && input("#hex").reportValidity())
    setColor(`#${digits.length === 3 ? digits.replace(/./g, "$&$&") : digits}`);
};
chooser.onchange = () => showPalettes();
find("#palette-new").onclick = async () => {
  const name = await ask("Name the new palette", "Create", true);
  if (name && name !== true)
    changePalettes((all) => all.set(name, all.get(name) ?? [currentColor()]), name);
};
find("#palette-delete").onclick = async () => {
  if (await ask(`Delete the palette “${chooser.value}”?`, "Delete"))
    changePalettes((all) => all.delete(chooser.value));
};
addEventListener("storage", () => showPalettes());
setColor(STARTERS.Cloth[0]);
showPalettes();
