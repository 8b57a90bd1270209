// The review's page: filters, the selection, decisions and keys. The address holds the view.

import { confirmed, find, findAll, icon, input, keyOf, latestOnly } from "./dom.js";
import { cards, fetchCards, pictureOf } from "./review-cards.js";
import { draw, layout, list, nearWindow, reveal } from "./review-grid.js";
import {
  openInEditor,
  showCard,
  showVariant,
  toggleBefore,
  view,
  writtenVariant,
} from "./review-loupe.js";
import { complain, dismiss } from "./status.js";
import { inTurn, json, posting, request } from "./store.js";

const asked = new URLSearchParams(location.hash.slice(1));
const [selecting, searching] = [latestOnly(), latestOnly()];
let show = asked.get("show") ?? "undecided";
let resting = 0;

const number = (/** @type {number} */ count) => count.toLocaleString();
const query = () => ({ show, order: input("#order").value, search: input("#search").value });
const address = () =>
  new URLSearchParams({ ...query(), key: list.keys[list.place] ?? "", place: String(list.place) });

/** @param {number} place */
function select(place) {
  list.place = Math.max(Math.min(place, list.keys.length - 1), 0);
  const key = list.keys[list.place];
  find("#place").textContent = key
    ? `${number(list.place + 1)} of ${number(list.keys.length)}`
    : "";
  reveal();
  showCard(cards.get(key));
  if (key && !cards.has(key)) {
    const then = () => showCard(cards.get(list.keys[list.place]));
    selecting(() => fetchCards([key]).then(then, complain));
  }
  clearTimeout(resting);
  resting = setTimeout(onRest, 200);
}

/** For what is too costly while an arrow key is held. The server keeps the next large picture. */
function onRest() {
  history.replaceState(null, "", `#${address()}`);
  const next = cards.get(list.keys[list.place + 1]);
  if (next?.version) new Image().src = pictureOf(next, "after");
}

/** @param {{folder: string, counts: Record<string, number>}} listing */
function showCounts({ folder, counts }) {
  document.title = `${folder} – Review – Photochrom`;
  find("#folder").textContent = folder;
  for (const button of findAll("#filters button")) {
    button.ariaPressed = String(button.value === show);
    find("small", button).textContent = number(counts[button.value] ?? 0);
  }
}

/** Selects `key` if it is listed, or else the picture at `place`. */
async function load(key = "", place = 0) {
  const listing = await json(`review?${new URLSearchParams(query())}`);
  const isPlain = show === "undecided" && !input("#search").value;
  list.keys = listing.keys;
  cards.clear();
  showCounts(listing);
  find("#empty").hidden = list.keys.length > 0;
  find("#empty").textContent = isPlain ? "Every picture has been reviewed." : "No picture fits.";
  find("#approve-all").hidden = !list.keys.length || !["undecided", "notes"].includes(show);

  if (!list.keys.length) enlarge(false);
  select(list.keys.includes(key) ? list.keys.indexOf(key) : place);
}

const reload = () => load(list.keys[list.place], list.place);

/**
 * Decided pictures stay in the grid until it is loaded again, so that nothing moves under the eye.
 * @param {string} label @param {() => Promise<{folder: string, counts: Record<string, number>, keys: string[]}>} send
 */
function change(label, send) {
  dismiss();
  return inTurn(label, async () => {
    try {
      const answer = await send();
      const near = new Set([...nearWindow(), list.keys[list.place]]);
      showCounts(answer);
      for (const key of answer.keys) if (!near.has(key)) cards.delete(key);
      await fetchCards(
        answer.keys.filter((key) => near.has(key)),
        true,
      );
    } catch (error) {
      await reload();
      throw error;
    }
    draw();
    showCard(cards.get(list.keys[list.place]));
  });
}

/** @param {string} document @param {number} number */
const chooseInEditor = (document, number) =>
  json(`photos/${document}/changes`, posting({ command: { do: "variant", number } }));

/** @param {"approved" | "skipped" | "undecided"} choice */
function decide(choice) {
  const [{ card, document, variant }, written] = [view, writtenVariant()];
  if (!card) return;
  change("Saving…", async () => {
    if (choice !== "approved" || !document || !variant) {
      return json("review/decisions", posting({ keys: [card.key], choice, variant: written }));
    }
    await chooseInEditor(document, variant);
    return json(`review/pictures/${card.key}/fix`, posting({ document }));
  });
  if (choice !== "undecided") select(list.place + 1);
}

function undo() {
  change("Undoing…", async () => {
    const answer = await json("review/undo", { method: "POST" });
    const [key] = answer.keys;
    if (list.keys.includes(key)) select(list.keys.indexOf(key));
    else if (key) await load(key, list.place);
    return answer;
  });
}

function approveTheRest() {
  inTurn("Counting…", async () => {
    const listed = new Set(list.keys);
    const open = await json(`review?${new URLSearchParams({ ...query(), show: "undecided" })}`);
    const keys = open.keys.filter((/** @type {string} */ key) => listed.has(key));
    // The question waits for the user outside the queue, which would show as busy meanwhile.
    confirmed(`Approve ${number(keys.length)} more as they are?`, "Approve").then((yes) => {
      if (!yes || !keys.length) return;
      change("Saving…", () => json("review/decisions", posting({ keys, choice: "approved" })));
    });
  });
}

function fix() {
  const [{ card, document: drawn, variant }, written] = [view, writtenVariant()];
  if (!card?.version) return;
  const back = String(address());
  inTurn("Opening it in the editor…", async () => {
    const document = await openInEditor(card.key, written);
    if (drawn && variant) await chooseInEditor(document, variant);
    const rest = new URLSearchParams({ key: card.key, variant: String(written ?? ""), back });
    history.replaceState(null, "", `#${back}`);
    location.assign(`editor?${rest}#${document}`);
  });
}

function enlarge(on = find("#enlarge").ariaPressed !== "true") {
  find("#enlarge").ariaPressed = String(
    find("#review").classList.toggle("enlarged", on && !!view.card),
  );
}

/** @param {number} steps */
const move = (steps) => select(list.place + steps);
/** @type {Record<string, () => unknown>} */
const KEYS = {
  ...Object.fromEntries([..."123456789"].map((key) => [key, () => showVariant(Number(key))])),
  arrowleft: () => move(-1),
  arrowright: () => move(1),
  arrowup: () => move(-layout().columns),
  arrowdown: () => move(layout().columns),
  pageup: () => move(-layout().columns * layout().rows),
  pagedown: () => move(layout().columns * layout().rows),
  home: () => select(0),
  end: () => select(Infinity),
  a: () => find("#approve").click(),
  s: () => find("#skip").click(),
  r: () => find("#reset").click(),
  f: fix,
  c: toggleBefore,
  " ": () => enlarge(),
  escape: () => enlarge(false),
  "/": () => input("#search").select(),
  "?": () => find("#keys").togglePopover(),
};

addEventListener("keydown", (event) => {
  const [target, key] = [/** @type {HTMLElement} */ (event.target), keyOf(event)];
  if (target.closest("dialog") || event.isComposing || event.altKey) return;
  if (target.matches("input, select")) {
    if (key === "escape" || key === "enter") find("#grid").focus();
    return;
  }
  const action = event.ctrlKey || event.metaKey ? key === "z" && undo : KEYS[key];
  const pressesButton = key === " " && target.matches("button");
  if (!action || pressesButton || (key === "escape" && find("#keys").matches(":popover-open")))
    return;
  event.preventDefault();
  // A key that is held down moves on, but decides only once.
  if (!event.repeat || /^(arrow|page)/.test(key)) action();
});
// After a click, Space is for the large view again and does not press that button.
addEventListener("click", ({ detail, target }) => {
  const button = target instanceof Element && target.closest("button");
  if (detail && button && !button.closest("dialog")) button.blur();
});

find("#grid").onclick = ({ target, detail }) => {
  const tile = target instanceof Element && target.closest(".tile");
  if (tile) select(Number(tile.getAttribute("data-place")));
  if (tile && detail === 2) enlarge(true);
};
for (const button of findAll("#filters button")) {
  button.onclick = () => {
    show = button.value;
    inTurn("Loading…", () => load());
  };
}
find("#search").oninput = () => searching(() => inTurn("Searching…", () => load()));
find("#order").onchange = () => {
  inTurn("Sorting…", () => load());
  find("#grid").focus();
};
find("#approve").onclick = () => decide("approved");
find("#skip").onclick = () => decide("skipped");
find("#reset").onclick = () => decide("undecided");
find("#fix").onclick = fix;
find("#undo").onclick = undo;
find("#compare").onclick = toggleBefore;
find("#enlarge").onclick = () => enlarge();
find("#approve-all").onclick = approveTheRest;
find("#rescan").onclick = () =>
  inTurn("Reading the folder…", () => request("review/rescan", { method: "POST" }).then(reload));

for (const button of findAll("[data-icon]")) button.prepend(icon(button.dataset.icon ?? ""));
input("#search").value = asked.get("search") ?? "";
input("#order").value = asked.get("order") ?? "doubt";
inTurn("Loading…", () => load(asked.get("key") ?? "", Number(asked.get("place")) || 0));
find("#grid").focus();
