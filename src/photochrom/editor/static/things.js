// The things that were found: people with their parts, each a click away, and saved looks.

import { currentColor } from "./colors.js";
import { askName, confirmed, find, make } from "./dom.js";
import { prepare } from "./models.js";
import { hover } from "./overlay.js";
import { complain } from "./status.js";
import { about, inTurn, json, onState, posting, request, send, state } from "./store.js";

/**
 * @import { Shape } from "./store.js"
 * @typedef {{name: string, box: number[], is_person: boolean}} Found
 */

/** The detector lists these too, but they show as parts of their people. */
const PARTS = ["face", "hand"];
/** Stands for the list that is being made, or was. @type {object | null} */
let listing = null;
/** @type {{name: string}[]} */
let looks = [];

/** @param {Shape} shape @param {() => void} onclick */
function chip({ name, polygons }, onclick) {
  const button = make("button", { onclick, title: `Give the ${name} the current colour` }, name);
  button.onpointerenter = button.onfocus = () => hover(polygons);
  button.onpointerleave = button.onblur = () => hover([]);
  return button;
}

async function loadLooks() {
  looks = await json("looks").catch((error) => (complain(error), []));
  document.querySelectorAll("#things select").forEach(fillMenu);
}

/** @param {Element} menu */
function fillMenu(menu) {
  const group = (/** @type {string} */ label, /** @type {string} */ action) =>
    make("optgroup", { label }, ...looks.map(({ name }) => new Option(name, `${action} ${name}`)));
  menu.replaceChildren(
    Object.assign(new Option("Looks", "", true, true), { hidden: true }),
    ...(looks.length ? [group("Apply", "apply")] : []),
    make(
      "optgroup",
      { label: "Save" },
      new Option("This person’s colours…", "save person"),
      new Option("Only the clothes…", "save clothes"),
    ),
    ...(looks.length ? [group("Forget", "forget")] : []),
  );
}

/** @param {number} thing @param {boolean} clothesOnly */
async function saveLook(thing, clothesOnly) {
  const name = await askName("Name this look, to use it in other photos", "Save");
  const overwrite = looks.some((look) => look.name.toLowerCase() === name.toLowerCase());
  if (!name || (overwrite && !(await confirmed(`Replace the look “${name}”?`, "Replace")))) return;
  const [path, look] = [about("looks"), { name, thing, clothes_only: clothesOnly, overwrite }];
  inTurn("Saving the look…", () => request(path, posting(look)).then(loadLooks));
}

/** @param {string} name */
async function forgetLook(name) {
  if (!(await confirmed(`Forget the look “${name}”?`, "Forget"))) return;
  const path = `looks?${new URLSearchParams({ name })}`;
  inTurn("Forgetting…", () => request(path, { method: "DELETE" }).then(loadLooks));
}

/** @param {number} thing @param {string} person */
function looksMenu(thing, person) {
  const menu = document.createElement("select");
  menu.ariaLabel = `Looks of ${person}`;
  menu.onchange = () => {
    const [, action, name] = menu.value.match(/^(\w+) (.*)$/s) ?? [];
    menu.value = "";
    if (action === "apply") send({ do: "look", thing, name });
    else if (action === "save") saveLook(thing, name === "clothes");
    else forgetLook(name);
  };
  fillMenu(menu);
  return menu;
}

/** @param {Found} found @param {number} thing @param {Shape & {parts: Shape[]}} whole */
function entry({ box, is_person }, thing, whole) {
  const color = (/** @type {string | null} */ part) => () =>
    send({ do: "thing", thing, part, color: currentColor() });
  const src = `api/${about("picture", { box, pixels: 9000 })}`;
  const picture = make("img", { src, alt: "" });
  picture.onpointerenter = () => hover(whole.polygons);
  picture.onpointerleave = () => hover([]);
  const chips = is_person
    ? [
        make("b", {}, whole.name),
        looksMenu(thing, whole.name),
        ...whole.parts.map((part) => chip(part, color(part.name))),
      ]
    : [chip(whole, color(null))];
  return make("li", { className: is_person ? "person" : "" }, picture, make("div", {}, ...chips));
}

/** People come first, from left to right. Each shows as soon as it is outlined. */
async function listThings() {
  const id = state?.id;
  if (!id || listing || find("#things-panel").hidden) return;
  const ours = (listing = {});
  const status = find("#things-status");
  status.textContent = "Looking for people and things…";
  try {
    if (!(await prepare("detector"))) throw new Error("the things cannot be listed without it.");
    await loadLooks();
    /** @type {Found[]} */
    const things = await json(about("things", {}, id));
    const people = things.filter((one) => one.is_person).sort((a, b) => a.box[0] - b.box[0]);
    const others = things.filter(({ name }) => !(people.length && PARTS.includes(name)));
    for (const found of new Set([...people, ...others])) {
      const index = things.indexOf(found);
      const whole = await json(about(`things/${index}`, {}, id));
      if (listing !== ours) return;
      const place = people.length > 1 && found.is_person ? `${people.indexOf(found) + 1}. ` : "";
      find("#things").append(entry(found, index, { ...whole, name: place + whole.name }));
    }
    status.textContent = things.length
      ? "Click a name to give it the current colour."
      : "No people or things were found. Clicks on the photo work all the same.";
  } catch {
    if (listing !== ours) return;
    listing = null;
    find("#things").replaceChildren();
    status.replaceChildren(
      "The things could not be listed. ",
      make("button", { onclick: listThings }, "Look again"),
    );
  }
}

find("#tabs").addEventListener("click", listThings);
onState((_, isNewPhoto, isNewScan) => {
  if (!isNewScan) return;
  listing = null;
  find("#things").replaceChildren();
  listThings();
});
