/** Edits that the server has not confirmed wait in the browser, where they outlive the tab. */

import { type AnyHome, allHomes, isUnsaved } from "./homes";

type Draft = Pick<AnyHome, "revision" | "wanted" | "unconfirmed">;

const keys = new WeakMap<AnyHome, string>();

function prefixOf({ keptAt }: AnyHome): string {
  return `wiretrial.draft\n${keptAt}\n`;
}

/** Whether the browser had room for them all. */
export function keepDrafts(): boolean {
  try {
    for (const home of allHomes().filter(isUnsaved)) {
      const key = keys.get(home) ?? `${prefixOf(home)}${Math.random()}`;
      keys.set(home, key);
      const { revision, wanted, unconfirmed } = home;
      localStorage.setItem(key, JSON.stringify({ revision, wanted, unconfirmed } satisfies Draft));
    }
    return true;
  } catch {
    return false;
  }
}

export function dropDraft(home: AnyHome): void {
  const key = keys.get(home);
  if (key) localStorage.removeItem(key);
  keys.delete(home);
}

/** Takes up what an earlier tab left unsaved in this file. */
export function adoptDraft(home: AnyHome): void {
  const own = allHomes().map((it) => keys.get(it));
  const key = Object.keys(localStorage).find(
    (it) => it.startsWith(prefixOf(home)) && !own.includes(it),
  );
  if (!key) return;
  const { revision, wanted, unconfirmed } = JSON.parse(localStorage[key]) as Draft;
  Object.assign(home, { revision, wanted, unconfirmed });
  keys.set(home, key);
}
