/** The ways in which an experiment gets into the editor. */

import { invoke, problemOf } from "../api/invoke";
import { replace, useDocument } from "../document/store";
import type { Experiment } from "../document/types";
import { adoptDraft, dropDraft } from "./drafts";
import {
  type AnyHome,
  type Home,
  currentHome,
  homes,
  isGone,
  isUnsaved,
  latestHome,
  needsSaving,
  openings,
  useFiles,
} from "./homes";
import { inTurn, save, saveAll } from "./saving";

/** The file that was open last in this tab, else in this browser, else the working experiment. */
export async function openLast(folder: string): Promise<void> {
  const key = `wiretrial.open\n${folder}`;
  let path = (sessionStorage.getItem(key) ?? localStorage.getItem(key)) || undefined;
  useFiles.subscribe((files, before) => {
    if (files.keptAt === before.keptAt) return;
    for (const storage of [sessionStorage, localStorage]) storage.setItem(key, files.path ?? "");
  });
  try {
    await openFile(path).catch((error: unknown) => {
      if (problemOf(error).code !== "file.absent") throw error;
      path = undefined;
      return openFile();
    });
  } catch (error) {
    useFiles.setState({ unreadable: problemOf(error), path });
  }
}

/** Without a path, the working experiment. */
export function openFile(path?: string): Promise<void> {
  return inTurn(async () => {
    const home = await read(path);
    if (home !== currentHome()) show(home);
  });
}

/** Replaces the working experiment, whichever file is in the editor. */
export function openExperiment(experiment: Experiment): Promise<void> {
  return inTurn(async () => {
    const home = await read(undefined);
    show(home, experiment, home.wanted);
  });
}

/** Makes a new file in the served folder, and goes on in that one. */
export function saveAs(path: string): Promise<void> {
  return inTurn(async () => {
    const { experiment } = useDocument.getState();
    const saved = await invoke("document_save", { path, document: experiment });
    const home = { path, keptAt: saved.kept_at, revision: saved.revision, saved: experiment };
    const former = currentHome();
    if (former?.trouble) abandon(former);
    homes.add(home);
    show(home, experiment);
  });
}

/** Shows what another tab or program has saved meanwhile, unless there is work here to lose. */
export function refresh(): Promise<void> {
  return inTurn(async () => {
    const home = currentHome();
    if (!home || needsSaving(home)) return;
    const file = await fetchHome(home.path);
    if (isUnsaved(home) || home !== currentHome() || useDocument.getState().isLocked) return;
    if (file.revision === home.revision) return;
    homes.add(file);
    show(file);
  });
}

/** Settles a conflict. The version that loses is exported first. */
export function settle(home: Home, winner: "mine" | "theirs"): Promise<void> {
  return inTurn(async () => {
    const theirs = isGone(home) ? undefined : await fetchHome(home.path);
    const loser = winner === "mine" ? theirs?.saved : home.wanted;
    const keptCopy = loser && (await invoke("experiment_export", { document: loser }));
    useFiles.setState({ keptCopy });
    if (winner === "theirs" && theirs) {
      abandon(home);
      homes.add(theirs);
      if (home === currentHome()) show(theirs);
    } else {
      const { revision, dropsComments } = theirs ?? {};
      Object.assign(home, { revision, dropsComments, saved: undefined, trouble: undefined });
      await save(home);
    }
  });
}

export function dropComments(home: AnyHome): Promise<void> {
  home.dropsComments = false;
  return saveAll();
}

/** Leaves the file as it is, and goes on with its edits as the working experiment. */
export async function editCopy(home: Home): Promise<void> {
  if (home.wanted) await openExperiment({ ...home.wanted });
  abandon(home);
  await saveAll();
}

function abandon(home: Home): void {
  Object.assign(home, { wanted: home.saved, unconfirmed: undefined, trouble: undefined });
  dropDraft(home);
}

async function fetchHome(path?: string): Promise<Home> {
  const file = await invoke("document_open", { path });
  const saved = file.document as Experiment;
  const revision = file.revision ?? undefined;
  const dropsComments = file.drops_comments;
  return { path, keptAt: file.kept_at, revision, saved, wanted: saved, dropsComments };
}

/** The home that we have for this file if it still fits or holds unsaved work, else a new one. */
async function read(path?: string): Promise<Home> {
  const file = await fetchHome(path);
  const known = latestHome(file.keptAt);
  if (known && (known.revision === file.revision || isUnsaved(known))) return known;
  adoptDraft(file);
  homes.add(file);
  return file;
}

function show(home: Home, experiment = home.wanted, displaced?: Experiment): void {
  if (!experiment || useDocument.getState().isLocked) return;
  const opening = openings.size + 1;
  openings.set(opening, { home, displaced });
  replace({ experiment, opening });
  useFiles.setState({ unreadable: undefined });
}
