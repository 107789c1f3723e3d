import { useEffect, useState } from "react";
import type { RunResult } from "../api/generated";
import { fileUrl } from "../api/invoke";
import { useDocument } from "../document/store";
import { useRun } from "./store";

type Counts = Pick<RunResult, "emulators" | "impairments"> & { problem?: string };

const COUNTING = ["emulator", "impairment"];

/** How many emulators and relays the last run's report tells of. */
export function useCountingNodes(): number {
  const hasReport = useRun((it) => Boolean(it.ending?.report_path));
  return useDocument(({ experiment }) =>
    hasReport ? experiment.nodes.filter((it) => COUNTING.includes(it.type)).length : 0,
  );
}

/** What the last run's emulators and relays counted, from its report. */
export function useCounts(): Counts {
  const hasAny = useCountingNodes() > 0;
  const path = useRun((it) => (hasAny ? it.ending?.report_path : undefined));
  const isTooLong = useRun((it) => it.omitted > 0);
  const [read, setRead] = useState<Counts & { path: string }>();
  useEffect(() => {
    if (!path || isTooLong) return;
    let isWanted = true;
    void countsIn(path)
      .catch(() => ({ problem: "The report, which has the counts, cannot be read." }))
      .then((counts) => isWanted && setRead({ ...counts, path }));
    return () => void (isWanted = false);
  }, [path, isTooLong]);
  if (path && isTooLong) return { problem: "The counts of so long a run are only in its report." };
  return read?.path === path ? { ...read } : {};
}

async function countsIn(path: string): Promise<Counts> {
  const response = await fetch(fileUrl(path));
  if (!response.ok) throw new Error(response.statusText);
  const { emulators, impairments } = (await response.json()) as Counts;
  return { emulators, impairments };
}
