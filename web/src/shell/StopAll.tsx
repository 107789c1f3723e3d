import { OctagonX } from "lucide-react";
import { type ReactElement, useEffect, useState } from "react";
import { useConnection } from "../api/connection";
import { onEvent } from "../api/events";
import type { Job } from "../api/generated";
import { invoke } from "../api/invoke";
import { Button } from "../ui/Button";
import { Badge } from "../ui/Tone";
import { useAction } from "../ui/useAction";

const GATHERING_MS = 150;
const CHANGES = ["job://started", "job://ended", "job://stopped", "server://lagged"] as const;

export function StopAll(): ReactElement {
  const isConnected = useConnection((connection) => connection === "connected");
  const jobs = useJobs(isConnected);
  const { perform, problem } = useAction();
  const what = ["Stops every job on this server", ...jobs.map((job) => `• ${job.label}`)];
  return (
    <Button
      look="quiet"
      icon={OctagonX}
      title={problem?.message ?? what.join("\n")}
      onClick={() => perform(() => invoke("jobs_stop_all"))}
    >
      Stop all
      {problem && <Badge tone="bad">Failed</Badge>}
      {isConnected && jobs.length > 0 && (
        <span aria-hidden>
          <Badge tone="busy">{jobs.length}</Badge>
        </span>
      )}
    </Button>
  );
}

/** Those that are running, whoever started them. */
function useJobs(isConnected: boolean): Job[] {
  const [jobs, setJobs] = useState<Job[]>([]);
  useEffect(() => {
    if (!isConnected) return;
    let timer: number | undefined;
    function listSoon(): void {
      timer ??= setTimeout(() => {
        timer = undefined;
        invoke("jobs_list").then(setJobs, () => setJobs([]));
      }, GATHERING_MS);
    }
    listSoon();
    const stops = CHANGES.map((name) => onEvent(name, listSoon));
    return () => {
      clearTimeout(timer);
      for (const stop of stops) stop();
    };
  }, [isConnected]);
  return jobs;
}
