/** Opening scenarios. They are saved as experiments are, by the same queue. */

import { invoke } from "../api/invoke";
import { plainWords } from "../document/names";
import { adoptDraft, dropDraft } from "../files/drafts";
import { type Home, isGone, isUnsaved, scenarioHomes } from "../files/homes";
import { inTurn, save, saveSoon } from "../files/saving";
import STARTER from "./starter.yaml?raw";

/** Reads it, or reads it again, unless there is work here to lose. */
export function openScenario(path: string): Promise<void> {
  return inTurn(async () => {
    const hasWork = (): boolean => {
      const known = scenarioHomes.get(path);
      return known !== undefined && isUnsaved(known);
    };
    if (hasWork()) return;
    const home = await fetchHome(path);
    if (hasWork()) return;
    if (!scenarioHomes.has(path)) adoptDraft(home);
    scenarioHomes.set(path, home);
    await save(home);
  });
}

export function editScenario(path: string, text: string): void {
  const home = scenarioHomes.get(path);
  if (home) home.wanted = text;
  saveSoon();
}

/** Gives the new file's path. */
export async function createScenario(typed: string): Promise<string> {
  const path = /\.ya?ml$/.test(typed) ? typed : `${typed}.yaml`;
  const words = plainWords(path.replace(/^.*\/|\.\w+$/g, "")).join("-");
  const name = /[a-z](.{0,30}\w)?/i.exec(words)?.[0];
  const text = STARTER.replace(/^name: .*/m, (line) => (name ? `name: "${name}"` : line));
  await invoke("scenario_save", { path, text });
  return path;
}

/** Settles a conflict. The version that loses is first saved beside the file: this gives where. */
export function settleScenario(
  path: string,
  winner: "mine" | "theirs",
): Promise<string | undefined> {
  return inTurn(async () => {
    const home = scenarioHomes.get(path);
    if (!home) return undefined;
    const theirs = isGone(home) ? undefined : await fetchHome(path);
    const text = winner === "mine" ? theirs?.saved : home.wanted;
    const copy = path.replace(/\.\w+$/, `-copy-${Date.now()}$&`);
    if (text !== undefined) await invoke("scenario_save", { path: copy, text });
    if (winner === "theirs" && theirs) {
      dropDraft(home);
      scenarioHomes.set(path, theirs);
    } else {
      Object.assign(home, { revision: theirs?.revision, saved: undefined, trouble: undefined });
      await save(home);
    }
    return text === undefined ? undefined : copy;
  });
}

async function fetchHome(path: string): Promise<Home<string>> {
  const { text, revision, kept_at } = await invoke("scenario_open", { path });
  return { path, keptAt: kept_at, revision, saved: text, wanted: text };
}
