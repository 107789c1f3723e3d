/** Edits that the server has not confirmed wait in the browser, where they outlive the tab. */

import { type Home, homes, isUnsaved } from "./homes";

type Draft = Pick<Home, "revision" | "wanted" | "unconfirmed">;

const keys = new WeakMap<Home, string>();

function prefixOf({ keptAt }: Home): string {
  return `wiretrial.draft\n${keptAt}\n`;
}

/** Whether the browser had room for them all. */
export function keepDrafts(): boolean {
  try {
    for (const home of [...homes].filter(isUnsaved)) {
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

export function dropDraft(home: Home): void {
  const key = keys.get(home);
  if (key) localStorage.removeItem(key);
  keys.delete(home);
}

/** Takes up what an earlier tab left unsaved in this file. */
export function adoptDraft(home: Home): void {
  const own = [...homes].map((it) => keys.get(it));
  const key = Object.keys(localStorage).find(
    (it) => it.startsWith(prefixOf(home)) && !own.includes(it),
  );
  if (!key) return;
  const { revision, wanted, unconfirmed } = JSON.parse(localStorage[key]) as Draft;
  Object.assign(home, { revision, wanted, unconfirmed });
  keys.set(home, key);
}
