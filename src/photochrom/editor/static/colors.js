// The current colour, the model's suggestions, and palettes that last from photo to photo.

import { askName, confirmed, find, icon, input, make } from "./dom.js";
import { onState } from "./store.js";

const STORAGE = "photochrom-palettes";
const CHOSEN = "photochrom-palette";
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

export const currentColor = () => input("#color").value;

/** @param {string} color */
export function setColor(color) {
  input("#color").value = input("#hex").value = color;
  showColor();
}

function showColor() {
  document.body.style.setProperty("--color", currentColor());
  showToggle();
}

/** @param {string} color */
function swatch(color) {
  const button = make("button", { ariaLabel: color, title: color, onclick: () => setColor(color) });
  button.style.background = color;
  return button;
}

/** @param {string[]} colors */
export const showSuggestions = (colors) =>
  find("#suggestions").replaceChildren(...colors.map(swatch));

/** @param {number} index */
export const choosePaletteColor = (index) => setColor(chosenColors()[index] ?? currentColor());

/** @returns {Map<string, string[]>} */
const palettes = () =>
  new Map(JSON.parse(localStorage.getItem(STORAGE) ?? "null") ?? Object.entries(STARTERS));

function chosenName() {
  const [names, name] = [[...palettes().keys()], localStorage.getItem(CHOSEN) ?? ""];
  return names.includes(name) ? name : (names[0] ?? "");
}

const chosenColors = () => palettes().get(chosenName()) ?? [];

/** @param {(all: Map<string, string[]>) => unknown} change */
function changePalettes(change, choose = chosenName()) {
  const all = palettes();
  change(all);
  localStorage.setItem(STORAGE, JSON.stringify([...all]));
  localStorage.setItem(CHOSEN, choose);
  showPalettes();
}

/** @type {Record<string, () => unknown>} */
const ACTIONS = {
  "New palette…": async () => {
    const check = (/** @type {string} */ name) =>
      palettes().has(name) ? "A palette has that name already." : "";
    const name = await askName("Name the new palette", "Create", check);
    if (name) changePalettes((all) => all.set(name, [currentColor()]), name);
  },
  "Delete this palette…": async () => {
    if (await confirmed(`Delete the palette “${chosenName()}”?`, "Delete"))
      changePalettes((all) => all.delete(chosenName()));
  },
  // Colours that were added to a starter stay in it.
  "Restore the starters": () =>
    changePalettes((all) => {
      for (const [name, colors] of Object.entries(STARTERS))
        all.set(name, [...new Set([...colors, ...(all.get(name) ?? [])])]);
    }),
};

function showPalettes() {
  const chosen = chosenName();
  const names = palettes().size ? [...palettes().keys()] : [""];
  chooser.replaceChildren(
    ...names.map((name) => new Option(name || "No palette", name, false, name === chosen)),
    make(
      "optgroup",
      { label: "Palettes" },
      ...Object.keys(ACTIONS).map((name) => new Option(name)),
    ),
  );
  find("#palette").replaceChildren(...chosenColors().map(swatch), toggle);
  showToggle();
}

function showToggle() {
  const colors = chosenColors();
  const held = colors.includes(currentColor());
  const label = held
    ? "Take the current colour out of this palette"
    : "Add the current colour to this palette";
  const next = held
    ? colors.filter((color) => color !== currentColor())
    : [...colors, currentColor()];
  const onclick = () => changePalettes((all) => all.set(chosenName() || "My colours", next));
  Object.assign(toggle, { ariaLabel: label, title: label, onclick }).replaceChildren(
    icon(held ? "minus" : "plus"),
  );
}

/** A typed colour counts at once, without Enter. */
function readHex() {
  const typed = input("#hex").value;
  const digits = typed.trim().replace("#", "").toLowerCase();
  if (!digits || !input("#hex").checkValidity()) return;
  input("#color").value = `#${digits.length === 3 ? digits.replace(/./g, "$&$&") : digits}`;
  showColor();
}

input("#color").oninput = () => setColor(currentColor());
input("#hex").oninput = readHex;
input("#hex").onblur = () => setColor(currentColor());
input("#hex").onkeydown = (event) => {
  if (event.key === "Enter" && input("#hex").reportValidity()) find("#stage").focus();
};
chooser.onchange = () => {
  const { value, parentElement } = chooser.selectedOptions[0];
  if (parentElement === chooser) localStorage.setItem(CHOSEN, value);
  else ACTIONS[value]();
  showPalettes();
};
addEventListener("storage", showPalettes);
onState((_, isNewPhoto) => isNewPhoto && showSuggestions([]));
setColor(STARTERS.Cloth[0]);
showPalettes();
