// The list of layers. Rows are kept from one state to the next, so that none loses the focus.

import { currentColor, setColor } from "./colors.js";
import { askName, colorAt, cornerButton, find, icon, input, latestOnly, make } from "./dom.js";
import { sendWhenReady, sendWords } from "./models.js";
import { hover, local, redraw } from "./overlay.js";
import { about, json, onState, send, sendAtOnce, state } from "./store.js";
import { bindSlider, bindSwatch, showSlider, showSwatch } from "./sliders.js";
import { pictureShown } from "./viewport.js";

/** @import { Command, Row } from "./store.js" */

const template = /** @type {HTMLTemplateElement} */ (find("#row"));
const inOrder = latestOnly();
/** @type {Map<string, HTMLElement>} */
const rows = new Map();
/** @type {string | null} */
let pointed = null;

/** @param {string | null} id */
export function pick(id) {
  if (id !== local.picked) local.outline = [];
  local.picked = id;
  for (const [key, row] of rows) {
    row.classList.toggle("picked", key === id);
    find(".name", row).ariaExpanded = String(key === id);
  }
  if (id) rows.get(id)?.scrollIntoView({ block: "nearest" });
  redraw();
  loadOutline();
}

const loadOutline = () =>
  inOrder(async () => {
    await pictureShown(); // which matters more
    const id = local.picked;
    const shape = id && (await json(about(`layers/${id}`)).catch(() => null));
    if (!shape || id !== local.picked) return;
    local.outline = shape.polygons;
    redraw();
  });

/** Shows the outline of the row under the pointer, since names such as "dress" repeat. @param {string | null} id */
async function pointAt(id) {
  pointed = id;
  hover([]);
  const shape = id && id !== local.picked && (await json(about(`layers/${id}`)).catch(() => null));
  if (shape && id === pointed) hover(shape.polygons);
}

/** @param {Command} values */
export const changePicked = (values) =>
  local.picked && sendWhenReady("segmenter", { do: "layer", id: local.picked, ...values });

export const deletePicked = () => local.picked && sendAtOnce({ do: "delete", id: local.picked });

/** @param {string} name */
function referenceTile(name) {
  const image = make("img", {
    src: `api/${about(`references/${name}`)}`,
    alt: "Reference",
    title: "Click to take a colour",
    draggable: false,
  });
  image.onclick = (event) =>
    setColor(colorAt(image, event.clientX, event.clientY) ?? currentColor());
  const remove = () => send({ do: "remove-reference", name });
  return make("div", {}, image, cornerButton("Remove this reference", remove));
}

/** @param {Row} layer */
function newRow({ id, kind }) {
  const row = /** @type {HTMLElement} */ (find("li", template.content).cloneNode(true));
  const command = { do: "layer", id };
  row.dataset.kind = kind;
  find(".delete", row).append(icon("trash"));
  find(".delete", row).onclick = () => sendAtOnce({ do: "delete", id });
  find(".on", row).onchange = () => sendAtOnce({ ...command, on: input(".on", row).checked });
  find(".name", row).onclick = () => {
    pointAt(null);
    pick(local.picked === id ? null : id);
  };
  find(".name", row).onpointerenter = () => pointAt(id);
  find(".name", row).onpointerleave = () => pointAt(null);
  bindSwatch(input(".swatch", row), command, { layer: id });
  find(".use", row).onclick = () => send({ ...command, color: currentColor() });
  find(".smaller", row).onclick = () => changePicked({ grow: -1 });
  find(".larger", row).onclick = () => changePicked({ grow: 1 });
  find(".reroll", row).onclick = () => send({ ...command, reroll: true });
  find(".rename", row).onclick = async () => {
    const name = await askName(
      "Name the layer",
      "Rename",
      undefined,
      find(".name", row).textContent,
    );
    if (name) sendAtOnce({ ...command, name });
  };
  find("form", row).onsubmit = (event) => {
    event.preventDefault();
    const text = input(".words", row).value.trim();
    if (text) (kind === "click" ? send : sendWords)({ ...command, text });
  };
  bindSlider(input(".strength", row), "strength", command, { layer: id });
  bindSlider(input(".saturation", row), "saturation", command, { layer: id });
  return row;
}

/** @param {HTMLElement} row @param {Row} layer */
function fill(row, layer) {
  const { name, words, swatch, references } = layer;
  const hasColor = ["click", "words", "region", "exact"].includes(layer.kind);
  row.dataset.kind = layer.kind;
  row.classList.toggle("unseen", !layer.shown);
  Object.assign(find(".name", row), { textContent: name, title: name });
  Object.assign(input(".on", row), { checked: layer.on, ariaLabel: `Show ${name}` });
  Object.assign(input(".swatch", row), { disabled: !hasColor, ariaLabel: `Colour of ${name}` });
  showSwatch(input(".swatch", row), swatch ?? "#808080");
  find(".swatch", row).classList.toggle("mixed", !swatch);
  Object.assign(find(".strength", row), { ariaLabel: `Strength of ${name}`, title: "Strength" });
  showSlider(input(".strength", row), layer.strength);
  showSlider(input(".saturation", row), layer.saturation);
  find(".slider", row).hidden = layer.kind === "protect" || layer.kind === "page";
  Object.assign(find(".delete", row), { ariaLabel: `Delete ${name}`, title: "Delete" });
  find(".notes", row).replaceChildren(...layer.notes.map(({ message }) => make("li", {}, message)));
  find("form", row).hidden = !hasColor && layer.kind !== "scene";
  find(".use", row).hidden = !hasColor;
  find(".reroll", row).hidden = !hasColor || layer.kind === "exact";
  find(".smaller", row).hidden = find(".larger", row).hidden = !layer.can_step;
  // What the user is still typing survives other changes.
  if (row.dataset.words !== words) input(".words", row).value = row.dataset.words = words;
  if (row.dataset.references !== String(references))
    find(".references", row).replaceChildren(...references.map(referenceTile));
  row.dataset.references = String(references);
}

onState(({ layers }, isNewPhoto) => {
  const list = find("#layers");
  for (const [id, row] of rows) {
    if (!isNewPhoto && layers.some((layer) => layer.id === id)) continue;
    if (id === pointed) pointAt(null);
    row.remove();
    rows.delete(id);
  }
  const fresh = isNewPhoto ? [] : layers.filter(({ id }) => !rows.has(id));
  layers.forEach((layer, index) => {
    const row = rows.get(layer.id) ?? newRow(layer);
    rows.set(layer.id, row);
    fill(row, layer);
    if (list.children[index] !== row) list.insertBefore(row, list.children[index] ?? null);
  });
  find("#no-layers").hidden = layers.length > 0;
  find("#tabs [aria-controls=layers-panel]").dataset.count = String(layers.length || "");
  // A new click is picked, so that its outline can be corrected at once.
  const clicked = fresh.length === 1 && fresh[0].kind === "click" ? fresh[0].id : null;
  if (fresh.length) pick(clicked);
  else if (local.picked && !state?.layers.some(({ id }) => id === local.picked)) pick(null);
  else loadOutline();
});
