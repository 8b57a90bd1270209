// The segmenter and the detector load in the background. Commands that need one wait here, so
// that the rest of the page goes on working.

import { find } from "./dom.js";
import { busy, isBusy, messageOf, watchDownloads } from "./status.js";
import { about, json, onState, refresh, request, send, state } from "./store.js";

/**
 * @import { Command } from "./store.js"
 * @typedef {"segmenter" | "detector"} Model
 * @typedef {{id: string, model: Model, command: Command, label?: string, done: () => void}} Waiting
 */

const IDLE_MS = 5000;
const LABELS = { segmenter: "Finding outlines…", detector: "Finding the things in the photo…" };
/** @type {Map<string, {id: string, model: Model, ready: boolean, problem: string, loaded: Promise<boolean>}>} */
const loads = new Map();
/** @type {Waiting[]} */
let waiting = [];
/** @type {(() => void) | null} */
let stopWatching = null;
let idleTimer = 0;

/** @param {Model} model */
export const isReady = (model, id = state?.id) => Boolean(loads.get(`${id} ${model}`)?.ready);

const unfinished = () =>
  [...loads.values()].filter(
    ({ id, ready }) => !ready && (id === state?.id || waiting.some((one) => one.id === id)),
  );

function showStatus() {
  const [load] = unfinished();
  stopWatching?.();
  stopWatching = load && !load.problem ? watchDownloads("#loading") : null;
  find("#loading").hidden = !load;
  if (!load) return;
  const kept = waiting.length === 1 ? "1 edit is" : `${waiting.length} edits are`;
  const label = load.problem
    ? `The ${load.model} did not load: ${load.problem}.`
    : LABELS[load.model];
  find("#loading span").textContent = waiting.length ? `${label} ${kept} waiting.` : label;
  find("#loading progress").hidden = Boolean(load.problem);
  find("#loading button").hidden = !load.problem;
}

function release() {
  const ready = waiting.filter(({ model, id }) => isReady(model, id));
  waiting = waiting.filter((one) => !ready.includes(one));
  for (const { command, label, id, done } of ready) send(command, label, id).then(done);
  showStatus();
}

/** Resolves to whether the model has seen the photo. A failure is tried again. @param {Model} model */
export function prepare(model, id = state?.id ?? "") {
  const known = loads.get(`${id} ${model}`);
  if (known && !known.problem) return known.loaded;
  const load = { id, model, ready: false, problem: "", loaded: Promise.resolve(false) };
  load.loaded = request(about(`prepare/${model}`, {}, id), { method: "POST" })
    .then(
      () => (load.ready = true),
      (error) => !(load.problem = messageOf(error)),
    )
    .finally(release)
    .finally(() => model === "detector" && refresh()); // it names the earlier clicks
  loads.set(`${id} ${model}`, load);
  showStatus();
  return load.loaded;
}

/** @param {Model} model @param {Command} command @param {string} [label] @returns {Promise<void>} */
export function sendWhenReady(model, command, label, id = state?.id ?? "") {
  return new Promise((done) => {
    waiting.push({ id, model, command, label, done });
    prepare(model, id);
    release();
  });
}

/** Words wait for the detector only if they name things. @param {Command & {text: string}} command */
export async function sendWords(command) {
  const [id, query] = [state?.id, new URLSearchParams({ text: command.text })];
  let namesThings = false;
  await busy("Reading…", async () => (namesThings = await json(`needs-detector?${query}`)));
  if (namesThings) await sendWhenReady("detector", command, "Looking for those things…", id);
  else await send(command, undefined, id);
}

/** Resolves when no edit waits for a model or for the server. */
export async function allSaved() {
  while (waiting.length || isBusy()) await new Promise((resolve) => setTimeout(resolve, 50));
}

/** Takes back the last edit, which may still be waiting. */
export function undo() {
  const last = waiting.findLast(({ id }) => id === state?.id);
  if (!last) return send({ do: "undo" });
  waiting = waiting.filter((one) => one !== last);
  last.done();
  showStatus();
}

find("#loading button").onclick = () => unfinished().forEach(({ model, id }) => prepare(model, id));
onState(({ id, layers, has_detector }, isNewPhoto, isNewScan) => {
  if (isNewScan && !isNewPhoto)
    for (const [key, load] of loads) if (load.id === id && load.ready) loads.delete(key);
  if (isNewScan) showStatus();
  // The detector gives clicks better names. That is worth an idle moment, but not a download.
  clearTimeout(idleTimer);
  if (has_detector && layers.some(({ kind }) => kind === "click") && !loads.has(`${id} detector`))
    idleTimer = setTimeout(prepare, IDLE_MS, "detector", id);
});
addEventListener("beforeunload", (event) => waiting.length && event.preventDefault());
