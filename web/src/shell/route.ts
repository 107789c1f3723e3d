/** The page is in the address, as `#/runs` or `#/runs/<subject>`, so that Back and links work. */

import { useSyncExternalStore } from "react";

export const PAGES = { editor: "Editor", scenarios: "Scenarios", runs: "Runs" };
export type Page = keyof typeof PAGES;

export interface Route {
  page: Page;
  /** What the page has open, such as a file's path. */
  subject?: string;
}

export function hrefOf(page: Page, subject?: string): string {
  return subject ? `#/${page}/${encodeURIComponent(subject)}` : `#/${page}`;
}

export function useRoute(): Route {
  const hash = useSyncExternalStore(onHashChange, () => location.hash);
  const [, page = "", subject = ""] = /^#\/(\w+)\/?(.*)/.exec(hash) ?? [];
  if (!Object.hasOwn(PAGES, page)) return { page: "editor" };
  try {
    return { page: page as Page, subject: decodeURIComponent(subject) || undefined };
  } catch {
    return { page: page as Page };
  }
}

function onHashChange(listener: () => void): () => void {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}
