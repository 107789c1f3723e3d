import { useEffect, useState } from "react";
import { onConnected } from "../api/connection";
import { onEvent } from "../api/events";
import type { HistoryPage, HistoryQuery } from "../api/generated";
import { invoke, type Problem, problemOf } from "../api/invoke";

const PAGE_ROWS = 50;
const PAUSE_MS = 300;

interface History {
  page?: HistoryPage;
  problem?: Problem;
  /** Whether `page` still answers an earlier query. */
  isStale: boolean;
}

/** One page, read again when a run ends here or the user comes back from a terminal. */
export function useHistory(query: HistoryQuery): History {
  const [answer, setAnswer] = useState<Omit<History, "isStale"> & { query?: HistoryQuery }>({});
  useEffect(() => {
    const life = new AbortController();
    let timer: number | undefined;
    async function read(): Promise<void> {
      timer = undefined;
      const next = await fetchPage(query, life.signal).then(
        (page) => ({ page }),
        (error: unknown) => ({ problem: problemOf(error) }),
      );
      if (!life.signal.aborted) setAnswer({ ...next, query });
    }
    const readSoon = (): void => void (timer ??= setTimeout(read, PAUSE_MS));
    if (query.text) readSoon();
    else void read();
    addEventListener("focus", readSoon, { signal: life.signal });
    const ends = [onEvent("job://ended", readSoon), onConnected(readSoon)];
    return () => {
      life.abort();
      clearTimeout(timer);
      ends.forEach((end) => end());
    };
  }, [query]);
  return { ...answer, isStale: answer.query !== query };
}

/** A search reads only so far at a time, so it is asked on until the page is full. */
async function fetchPage(query: HistoryQuery, signal: AbortSignal): Promise<HistoryPage> {
  let page = await invoke("history_page", { ...query, limit: PAGE_ROWS });
  while (page.next && page.entries.length < PAGE_ROWS && !signal.aborted) {
    const limit = PAGE_ROWS - page.entries.length;
    const more = await invoke("history_page", { ...query, after: page.next, limit });
    page = { ...more, entries: [...page.entries, ...more.entries] };
  }
  return page;
}
