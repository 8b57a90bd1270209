// The controls around the stage: words, references, switches, adjustments, variants and history.

import { setColor } from "./colors.js";
import { colorAt, cornerButton, find, findAll, input, make } from "./dom.js";
import { isBusy } from "./status.js";
import { about, onState, post, send, state } from "./store.js";

/** @import { State } from "./store.js" */

let timer = 0;
let shownText = "";
let shownReferences = "";

/** @param {Iterable<File>} files */
export function addReferences(files) {
  for (const body of files) post("Matching the reference…", "references", () => ({ body }));
}

const moreVariants = () => post("Trying other colours…", "variants");

function showValues() {
  for (const slider of findAll(".slider input")) {
    /** @type {HTMLElement} */ (slider.previousElementSibling).textContent = slider.value;
  }
}

/** @param {string} name */
function referenceTile(name) {
  const image = make("img", {
    src: `api/${about(`references/${name}`)}`,
    alt: "Reference",
    title: "Click to take a colour",
    draggable: false,
  });
  image.onclick = (event) =>
    setColor(colorAt(image, event.clientX, event.clientY) ?? input("#color").value);
  return make(
    "div",
    {},
    image,
    cornerButton("Remove this reference", () => send({ do: "remove-reference", name })),
  );
}

/** Thumbnails wait, so that they never hold up the picture itself. @param {State} now */
function showVariants(now) {
  const strip = find("#variants");
  if (strip.dataset.photo !== now.id) strip.replaceChildren();
  strip.dataset.photo = now.id;
  while (strip.children.length > now.variants) strip.lastChild?.remove();
  for (let index = strip.children.length; index < now.variants; index += 1) {
    const onclick = () => send({ do: "variant", index });
    strip.append(
      make("button", { ariaLabel: `Variant ${index + 1}`, onclick }, make("img", { alt: "" })),
    );
  }
  findAll("#variants button").forEach(
    (button, index) => (button.ariaPressed = String(index === now.chosen)),
  );
  clearTimeout(timer);
  timer = setTimeout(() => {
    if (state !== now) return;
    if (isBusy()) return showVariants(now);
    findAll("#variants img").forEach((image, variant) => {
      image.src = `api/${about("picture", { variant, pixels: 30000, revision: now.revision })}`;
    });
    if (now.variants === 1 && !now.own_colors && strip.dataset.asked !== now.revision)
      moreVariants();
    strip.dataset.asked = now.revision;
  }, 250);
}

onState((now) => {
  // What the user is still typing survives other changes.
  if (shownText !== now.id + now.text) input("#text").value = now.text;
  shownText = now.id + now.text;
  if (shownReferences !== now.id + now.references)
    find("#references").replaceChildren(...now.references.map(referenceTile));
  shownReferences = now.id + now.references;
  for (const box of findAll("[data-switch]"))
    box.checked = !now.off.includes(box.dataset.switch ?? "");
  if (!input("#saturation").matches(":active")) input("#saturation").valueAsNumber = now.saturation;
  if (!input("#warmth").matches(":active")) input("#warmth").valueAsNumber = now.warmth;
  input("#undo").disabled = !now.can_undo;
  input("#redo").disabled = !now.can_redo;
  find("#notes").replaceChildren(...now.notes.map(({ message }) => make("li", {}, message)));
  find("#notes-section").hidden = !now.notes.length;
  showValues();
  showVariants(now);
});

find("#words").onsubmit = (event) => {
  event.preventDefault();
  send({ do: "text", text: input("#text").value }, "Looking for those things…");
};
for (const box of findAll("[data-switch]")) {
  box.onchange = () => send({ do: "switch", control: box.dataset.switch, on: box.checked });
}
for (const slider of findAll(".slider input")) slider.oninput = showValues;
input("#saturation").onchange = input("#warmth").onchange = () =>
  send({
    do: "adjust",
    saturation: input("#saturation").valueAsNumber,
    warmth: input("#warmth").valueAsNumber,
  });
find("#add-reference").onclick = () => find("#reference-file").click();
input("#reference-file").onchange = () => {
  addReferences([...(input("#reference-file").files ?? [])]);
  input("#reference-file").value = "";
};
find("#more").onclick = moreVariants;
find("#undo").onclick = () => send({ do: "undo" });
find("#redo").onclick = () => send({ do: "redo" });
