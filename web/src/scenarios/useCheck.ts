import { useCallback, useState } from "react";
import type { Diagnostic, TopologyPicture } from "../api/generated";
import { invoke } from "../api/invoke";
import { useAnswer } from "../forms/useAnswer";

const PAUSE_MS = 250;

interface Check {
  problems: Diagnostic[];
  /** Whether `problems` are those of the text as it is now. */
  isCurrent: boolean;
  /** The last that loaded, so that the picture stays while a line is half typed. */
  topology?: TopologyPicture;
  /** Why the engine could not be asked. */
  failure?: string;
}

/** What the engine makes of a scenario's text, a moment after each change. */
export function useCheck(path: string, text: string): Check {
  const ask = useCallback(
    async () => ({ text, ...(await invoke("scenario_check", { path, text })) }),
    [path, text],
  );
  const { value, failure } = useAnswer(ask, PAUSE_MS);
  const [topology, setTopology] = useState<TopologyPicture>();
  if (value?.topology && value.topology !== topology) setTopology(value.topology);
  return { problems: value?.problems ?? [], isCurrent: value?.text === text, topology, failure };
}
