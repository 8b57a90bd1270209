// The open photo as the server last described it, and the requests that change it.

import { busy, dismiss } from "./status.js";

/**
 * @typedef {[number, number]} Point
 * @typedef {{id: string, kind: string, paths: Point[][], radius: number, color: string}} Mark
 * @typedef {{x: number, y: number, color: string, source: string}} Hint
 * @typedef {{name: string, score: number, box: [number, number, number, number]}} Instance
 * @typedef {{kind: string, message: string, x: number | null, y: number | null}} Note
 * @typedef {{
 *   id: string, revision: string, name: string, width: number, height: number,
 *   transparent: boolean, pages: number, page: number, own_colors: boolean, marks: Mark[],
 *   text: string, references: string[], off: string[], saturation: number, warmth: number,
 *   hints: Hint[], notes: Note[], variants: number, chosen: number | null,
 *   can_undo: boolean, can_redo: boolean,
 * }} State
 */

/** @type {State | null} */
export let state = null;
/** @type {((state: State) => void)[]} */
const listeners = [];
let queue = Promise.resolve();

/** @param {(state: State) => void} listener */
export function onState(listener) {
  listeners.push(listener);
}

/** @param {State | null} next */
export function show(next) {
  state = next;
  document.body.classList.toggle("open", next !== null);
  if (next) for (const listener of listeners) listener(next);
}

/** @param {string} path @param {RequestInit} [options] */
export async function request(path, options) {
  const answer = await fetch(`api/${path}`, options).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new Error(
      "the editor is not running. Start it again with `photochrom edit`; your work is safe.",
    );
  });
  if (answer.ok) return answer;
  const body = await answer
    .json()
    .catch(() => ({ error: "something went wrong; your work is safe." }));
  throw new Error(body.error, { cause: answer.status });
}

/** @param {string} path @param {RequestInit} [options] */
export const json = async (path, options) => (await request(path, options)).json();

/** The path of something about the open photo. @param {string} part @param {Record<string, unknown>} query */
export const about = (part, query = {}) =>
  `photos/${state?.id}/${part}?${new URLSearchParams(/** @type {Record<string, string>} */ (query))}`;

/**
 * Runs `work` after all that was asked before it, so that an old answer never replaces a newer.
 * @param {string} label @param {() => Promise<unknown>} work
 */
export function inTurn(label, work) {
  const before = queue;
  queue = busy(label, () => before.then(work));
  return queue;
}

/** @param {string} label @param {string} part @param {() => RequestInit} options */
export function post(label, part, options = () => ({})) {
  const id = state?.id;
  return inTurn(label, async () => {
    if (state?.id !== id) return;
    try {
      show(await json(about(part), { method: "POST", ...options() }));
    } catch (error) {
      // Put the controls back, and catch up with another tab or a restarted server.
      show(await json(`photos/${id}`));
      throw error;
    }
  });
}

/** @param {Record<string, unknown>} command */
export function send(command, label = "Colouring…") {
  dismiss();
  return post(label, "changes", () => ({
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ revision: state?.revision, command }),
  }));
}
