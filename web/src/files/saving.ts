/** Autosave. Saves go one at a time, each naming the revision that it replaces. */

import { onConnected } from "../api/connection";
import { ApiError, invoke, problemOf } from "../api/invoke";
import { useDocument } from "../document/store";
import type { Experiment } from "../document/types";
import { dropDraft, keepDrafts } from "./drafts";
import {
  type AnyHome,
  type Home,
  type Trouble,
  allHomes,
  currentHome,
  homes,
  isUnsaved,
  needsSaving,
  openings,
  publish,
} from "./homes";

const PAUSE_MS = 700;
const RETRY_MS = 3000;

let timer: number | undefined;
let queue: Promise<unknown> = Promise.resolve();

export function startSaving(): void {
  useDocument.subscribe((state, before) => {
    if (state.experiment === before.experiment && state.opening === before.opening) return;
    const undone = state.opening < before.opening ? openings.get(before.opening) : undefined;
    if (undone?.displaced) undone.home.wanted = undone.displaced;
    const home = currentHome();
    if (home) home.wanted = state.experiment;
    saveSoon();
  });
  onConnected(() => void saveAll());
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden) return;
    void saveAll();
    // After the save has begun, so that the drafts tell of it.
    queueMicrotask(keepDrafts);
  });
  addEventListener("beforeunload", (event) => keepDrafts() || event.preventDefault());
}

/** To be called when what a home should hold has changed. */
export function saveSoon(): void {
  publish();
  saveIn(PAUSE_MS);
}

function saveIn(delay: number): void {
  clearTimeout(timer);
  timer = setTimeout(() => void saveAll(), delay);
}

/** Runs `work` when no save is under way, and lets none begin until it ends. */
export function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const turn = queue.then(work).finally(publish);
  queue = turn.catch(() => undefined);
  return turn;
}

export function saveAll(): Promise<void> {
  clearTimeout(timer);
  return inTurn(async () => {
    for (const home of allHomes()) await save(home);
  });
}

/** Saves without the pause, and throws if the experiment in the editor stays unsaved. */
export async function saveNow(): Promise<void> {
  await saveAll();
  const trouble = currentHome()?.trouble;
  if (!trouble) return;
  const message = "The experiment is not saved: choose what becomes of its file's comments.";
  throw new ApiError(trouble.problem ?? { code: "file.has_comments", message }, 422);
}

/** Only to be called `inTurn`. */
export async function save(home: AnyHome): Promise<void> {
  home.trouble = await troubleOfSaving(home);
  if (!isUnsaved(home)) dropDraft(home);
  else if (home.trouble) keepDrafts();
  if (home.trouble?.kind === "outage") saveIn(RETRY_MS);
}

async function troubleOfSaving(home: AnyHome): Promise<Trouble | undefined> {
  if (!needsSaving(home)) return undefined;
  if (home.dropsComments) return { kind: "comments" };
  if (home.trouble?.kind === "conflict") return home.trouble;
  try {
    // The server accepts what the file holds already, so sending that again recovers its revision.
    if (home.unconfirmed !== undefined) await write(home, home.unconfirmed);
    if (home.wanted !== undefined && needsSaving(home)) await write(home, home.wanted);
    return undefined;
  } catch (error) {
    const problem = problemOf(error);
    if (error instanceof ApiError && error.isOutage) return { kind: "outage", problem };
    home.unconfirmed = undefined;
    return { kind: problem.code === "file.changed" ? "conflict" : "refused", problem };
  }
}

async function write(home: AnyHome, content: Experiment | string): Promise<void> {
  home.unconfirmed = content;
  const { path, revision } = home;
  const answer = await (typeof content === "string"
    ? invoke("scenario_save", { path: path ?? "", revision, text: content })
    : invoke("document_save", { path, revision, document: content }));
  home.revision = answer.revision;
  home.saved = content;
  home.unconfirmed = undefined;
  if (homes.delete(home as Home)) homes.add(home as Home);
}
