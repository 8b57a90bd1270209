// The open photo as the server last described it, and the requests that change it.

import { busy, dismiss } from "./status.js";

/**
 * @typedef {[number, number]} Point
 * @typedef {{kind: string, message: string}} Note
 * @typedef {{name: string, polygons: Point[][]}} Shape
 * @typedef {{
 *   id: string, name: string, kind: string, swatch: string | null, words: string, on: boolean,
 *   shown: boolean, strength: number, saturation: number, can_step: boolean, can_move: boolean,
 *   marks: Point[], references: string[], notes: Note[],
 * }} Row
 * @typedef {{
 *   negative: boolean, levels: boolean, restore: boolean, whole: boolean, include_color: boolean,
 *   condition: string | null, has_color: boolean, prints: number, kept_prints: number,
 * }} Scan
 * @typedef {{
 *   id: string, revision: string, read_at: number, name: string, stem: string, width: number,
 *   height: number, transparent: boolean, pages: number, page: number, layers: Row[],
 *   notes: Note[], saturation: number, warmth: number, boldness: number, variants: number,
 *   most_variants: number, chosen: number | null, can_undo: boolean, can_redo: boolean,
 *   has_detector: boolean, scan: Scan,
 * }} State
 * @typedef {Record<string, unknown>} Command
 * @typedef {(state: State, isNewPhoto: boolean, isNewScan: boolean) => void} Listener
 *   `isNewScan` is also true when the same photo is read anew, so that the models must see it again.
 */

/** @type {State | null} */
export let state = null;
/** @type {Listener[]} */
const listeners = [];
let queue = Promise.resolve();

/** @param {Listener} listener */
export function onState(listener) {
  listeners.push(listener);
}

/** @param {State | null} next */
export function show(next) {
  const isNewPhoto = next?.id !== state?.id;
  const isNewScan = isNewPhoto || JSON.stringify(next?.scan) !== JSON.stringify(state?.scan);
  state = next;
  document.body.classList.toggle("open", next !== null);
  if (next) for (const listener of listeners) listener(next, isNewPhoto, isNewScan);
}

/** Answers may overtake each other, or be about a photo that has been left. @param {State} next */
function update(next) {
  if (next.id === state?.id && next.read_at >= state.read_at) show(next);
}

/** @param {string} path @param {RequestInit} [options] */
export async function request(path, options) {
  const answer = await fetch(`api/${path}`, options).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new Error("the editor is not running. Start it again; your work is safe.");
  });
  if (answer.ok) return answer;
  const body = await answer
    .json()
    .catch(() => ({ error: "something went wrong; your work is safe." }));
  throw new Error(body.error, { cause: answer.status });
}

/** @param {string} path @param {RequestInit} [options] */
export const json = async (path, options) => (await request(path, options)).json();

/** @param {unknown} value @returns {RequestInit} */
export const posting = (value) => ({
  method: "POST",
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify(value),
});

/** The path of something about a photo. @param {string} part @param {Record<string, unknown>} query */
export const about = (part, query = {}, id = state?.id) =>
  `photos/${id}/${part}?${new URLSearchParams(/** @type {Record<string, string>} */ (query))}`;

/** Catches up with another tab or another editor. */
export async function refresh() {
  if (!state) return;
  const latest = await json(`photos/${state.id}`).catch(() => null);
  if (latest) update(latest);
}

/**
 * Runs `work` after all that was asked before it.
 * @param {string} label @param {() => Promise<unknown>} work
 */
export function inTurn(label, work) {
  const before = queue;
  queue = busy(label, () => before.then(work));
  return queue;
}

/** @param {string} path @param {RequestInit} options */
export async function change(path, options) {
  try {
    update(await json(path, options));
  } catch (error) {
    show(state); // puts the controls back
    await refresh();
    throw error;
  }
}

/** @param {Command} command */
export function send(command, label = "Colouring…", id = state?.id) {
  dismiss();
  return inTurn(label, () => {
    // Other commands apply to the latest work, but undo must not take back what was never seen.
    const travels = command.do === "undo" || command.do === "redo";
    const revision = travels && id === state?.id ? state?.revision : null;
    return change(about("changes", {}, id), posting({ revision, command }));
  });
}

let quickQueue = Promise.resolve();

/** For a switch or a slider, which need not wait for a model. @param {Command} command */
export function sendAtOnce(command) {
  const [path, before] = [about("changes"), quickQueue];
  quickQueue = busy("Saving…", () => before.then(() => change(path, posting({ command }))));
  return quickQueue;
}

addEventListener("focus", refresh);
