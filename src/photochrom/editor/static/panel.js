// The controls around the stage: words, references, notes, sliders, variants and history.

import { find, findAll, input, make } from "./dom.js";
import { prepare, sendWords, undo } from "./models.js";
import { bindSlider, showSlider, showValue } from "./sliders.js";
import { dismiss, isBusy } from "./status.js";
import { about, change, inTurn, onState, request, send, sendAtOnce, state } from "./store.js";
import { pictureShown } from "./viewport.js";

/** @import { State } from "./store.js" */

const SLIDERS = /** @type {const} */ (["boldness", "saturation", "warmth"]);
/** How long the variants' thumbnails leave the processor to the segmenter. */
const HEAD_START_MS = 4000;
let thumbnailsMayLoad = Promise.resolve();
let timer = 0;
let boldnessPrepared = "";

/** @param {Iterable<File>} files */
export function addReferences(files) {
  dismiss();
  showTab("layers-panel");
  for (const body of files) {
    const path = about("references", { name: body.name });
    inTurn("Matching the reference…", () => change(path, { method: "POST", body }));
  }
}

/** @param {string | null} panel */
function showTab(panel) {
  for (const tab of findAll("#tabs button")) {
    const own = tab.getAttribute("aria-controls");
    tab.ariaSelected = String(own === panel);
    find(`#${own}`).hidden = own !== panel;
  }
  prepareBoldness();
}

/** So that the picture keeps up with the slider. A failure shows when the slider is used. */
function prepareBoldness() {
  const wanted = `${state?.id} ${state?.chosen}`;
  if (find("#finish-panel").hidden || wanted === boldnessPrepared) return;
  boldnessPrepared = wanted;
  request(about("prepare/boldness"), { method: "POST" }).catch(() => {});
}

/** One after another and when all is quiet, so that they never hold up the picture. @param {State} now */
async function loadThumbnails(now) {
  await thumbnailsMayLoad;
  for (const [variant, image] of document.querySelectorAll("#variants img").entries()) {
    if (state?.revision !== now.revision || !(image instanceof HTMLImageElement)) return;
    if (isBusy()) return void (timer = setTimeout(loadThumbnails, 400, now));
    image.src = `api/${about("picture", { variant, pixels: 20000, revision: now.revision })}`;
    await image.decode().catch(() => {});
  }
}

/** The first is the photo's own colours. @param {State} now @param {boolean} isNewPhoto */
function showVariants(now, isNewPhoto) {
  const strip = find("#variants");
  if (isNewPhoto) strip.replaceChildren();
  const had = strip.children.length;
  for (let number = had; number <= now.variants; number += 1) {
    const label = number ? `Variant ${number}` : "Own colours";
    const onclick = () => sendAtOnce({ do: "variant", number });
    const image = make("img", { alt: "" });
    image.style.aspectRatio = `${now.width} / ${now.height}`;
    strip.append(make("button", { ariaLabel: label, title: label, onclick }, image));
  }
  if (had && strip.children.length > had) strip.scrollLeft = strip.scrollWidth;
  findAll("#variants button").forEach(
    (button, number) => (button.ariaPressed = String(number === now.chosen)),
  );
  input("#more").disabled = now.variants >= now.most_variants;
  clearTimeout(timer);
  timer = setTimeout(loadThumbnails, isNewPhoto ? 0 : 600, now);
}

/** The segmenter starts once the first colours show. */
async function prepareOutlines() {
  await pictureShown();
  const late = new Promise((resolve) => setTimeout(resolve, HEAD_START_MS));
  await Promise.race([prepare("segmenter"), late]);
}

onState((now, isNewPhoto, isNewScan) => {
  if (isNewScan) [thumbnailsMayLoad, boldnessPrepared] = [prepareOutlines(), ""];
  if (isNewPhoto) input("#text").value = input("#region-text").value = "";
  for (const name of SLIDERS) showSlider(input(`#${name}`), now[name]);
  input("#boldness").disabled = now.chosen === 0;
  input("#undo").disabled = !now.can_undo;
  input("#redo").disabled = !now.can_redo;
  find("#notes ul").replaceChildren(...now.notes.map(({ message }) => make("li", {}, message)));
  find("#notes").hidden = !now.notes.length;
  showVariants(now, isNewPhoto);
});

find("#words").onsubmit = async (event) => {
  event.preventDefault();
  const text = input("#text").value;
  if (!text.trim()) return;
  const before = state?.revision;
  showTab("layers-panel");
  await sendWords({ do: "words", text });
  // Words that were not all followed stay, to be mended.
  const followed = state?.revision !== before && !state?.notes.length;
  if (followed && input("#text").value === text) input("#text").value = "";
};
find("#text").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  /** @type {HTMLFormElement} */ (find("#words")).requestSubmit();
};
for (const name of SLIDERS) bindSlider(input(`#${name}`), name, { do: "adjust" });
for (const tab of findAll("#tabs button"))
  tab.onclick = () => showTab(tab.getAttribute("aria-controls"));
find("#finish-panel").onpointerenter = prepareBoldness; // another variant may have been chosen
input("#size").oninput = () => showValue(input("#size"));
showValue(input("#size"));
find("#add-reference").onclick = () => find("#reference-file").click();
input("#reference-file").onchange = () => {
  addReferences([...(input("#reference-file").files ?? [])]);
  input("#reference-file").value = "";
};
find("#notes button").onclick = () => sendAtOnce({ do: "dismiss" });
find("#more").onclick = () => {
  const path = about("variants");
  inTurn("Trying other colours…", () => change(path, { method: "POST" }));
};
find("#undo").onclick = undo;
find("#redo").onclick = () => send({ do: "redo" });
