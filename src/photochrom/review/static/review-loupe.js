// The selected picture, large, with its notes and its variants.

import { find, input, make } from "./dom.js";
import { LABELS, pictureOf } from "./review-cards.js";
import { busy, complain } from "./status.js";
import { json, posting, request } from "./store.js";

/** @typedef {import("./review-cards.js").Card} Card */

const DRAWN = [2, 3, 4];
const [rough, fine] = ["#rough", "#fine"].map((id) => /** @type {HTMLImageElement} */ (find(id)));

/**
 * `variant` is null for the picture as it stands. If the run wrote only one variant, others are
 * drawn by the editor, in which the picture is then open as `document`.
 */
export const view = {
  card: /** @type {Card | undefined} */ (undefined),
  variant: /** @type {number | null} */ (null),
  document: /** @type {string | null} */ (null),
  before: false,
};

/** The variant that shows, if it is one of several files. */
export const writtenVariant = () =>
  (view.card && view.card.variants.length > 1 && view.variant) || null;

/** The picture's id in the editor. @param {string} key @param {number | null} variant */
export const openInEditor = (key, variant) =>
  json(`review/pictures/${key}/document`, posting({ variant }));

/** @param {Card} card @param {number | null} variant @param {boolean} small */
function sourceOf(card, variant, small) {
  if (variant && view.document) {
    const pixels = small ? 60_000 : 2_000_000;
    return `api/photos/${view.document}/picture?variant=${variant}&pixels=${pixels}`;
  }
  return pictureOf(card, small ? "thumbnail" : "after", variant);
}

/** @param {Card} card */
function variantButtons(card) {
  const isWritten = card.variants.length > 1;
  if (!card.version) return [];
  if (!isWritten && !view.document) {
    const keys = make("kbd", {}, "2 to 4");
    const onclick = () => showVariant(DRAWN[0]);
    return [make("button", { className: "more", onclick }, "Other variants", keys)];
  }
  return (isWritten ? card.variants : [1, ...DRAWN]).map((number) => {
    const src = sourceOf(card, isWritten || number > 1 ? number : null, true);
    const button = make(
      "button",
      { ariaLabel: `Variant ${number}`, onclick: () => showVariant(number) },
      make("img", { src, alt: "" }),
      make("kbd", {}, String(number)),
    );
    button.dataset.variant = String(number);
    return button;
  });
}

/** The thumbnail stands in until the large picture has come, so that another's never shows. */
function showPicture() {
  const { card, variant, before } = view;
  if (!card) return;
  const source = before ? pictureOf(card, "before") : sourceOf(card, variant, false);
  find("#large").hidden = !card.version;
  if (card.version && fine.getAttribute("src") !== source) {
    const small = sourceOf(card, variant, true);
    if (rough.getAttribute("src") !== small) load(rough, small);
    load(fine, source);
  }
  find("#caption").hidden = !before;
  find("#compare").ariaPressed = String(before);
  const current = variant ?? (card.variants.length > 1 ? card.variant : 1);
  for (const button of find("#variants").querySelectorAll("[data-variant]")) {
    button.ariaPressed = String(button.getAttribute("data-variant") === String(current));
  }
}

/** @param {HTMLImageElement} image @param {string} src */
function load(image, src) {
  Object.assign(image, { hidden: true, src, onload: () => (image.hidden = false) });
  // Only a request of our own can read why the server has no picture.
  if (image === fine) image.onerror = () => request(src.replace("api/", "")).catch(complain);
}

/** @param {Card | undefined} card */
export function showCard(card) {
  if (card === view.card) return;
  Object.assign(view, { card, variant: null, document: null, before: false });
  find("#loupe").hidden = !card;
  if (!card) return;
  const doubt =
    card.uncertainty === null ? "" : `Uncertainty ${(100 * card.uncertainty).toFixed(1)}`;
  const status = LABELS[card.status] ? [make("b", {}, LABELS[card.status]), " "] : [];
  const notes = card.version ? card.notes : ["Its file is gone. Reset it to have it made again."];
  find("#loupe").dataset.status = card.status;
  find("#title").textContent = card.title;
  find("#facts").replaceChildren(...status, doubt);
  find("#remarks").replaceChildren(...notes.map((note) => make("li", {}, note)));
  find("#variants").replaceChildren(...variantButtons(card));
  input("#reset").disabled = card.status === "undecided";
  for (const id of ["#approve", "#fix", "#compare"]) input(id).disabled = !card.version;
  showPicture();
}

/** @param {number} number */
export async function showVariant(number) {
  const { card } = view;
  if (!card?.version) return;
  const isWritten = card.variants.length > 1;
  if (!(isWritten ? card.variants : [1, ...DRAWN]).includes(number)) return;
  if (!isWritten && number > 1 && !view.document) {
    await busy("Drawing variants…", async () => {
      const document = await openInEditor(card.key, null);
      if (view.card !== card) return;
      view.document = document;
      find("#variants").replaceChildren(...variantButtons(card));
    });
    if (view.card !== card || !view.document) return;
  }
  Object.assign(view, { variant: isWritten || number > 1 ? number : null, before: false });
  showPicture();
}

export function toggleBefore() {
  view.before = !view.before;
  showPicture();
}
