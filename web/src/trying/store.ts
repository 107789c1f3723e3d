/** What came of trying single nodes. The values that they learn join those of the last run. */

import { create } from "zustand";
import type { SentNode } from "../api/generated";
import { invoke, type Problem, problemOf } from "../api/invoke";
import { findNode } from "../document/graph";
import { useDocument } from "../document/store";
import type { Node } from "../document/types";
import { currentHome } from "../files/homes";
import { inLabels } from "../forms/wording";
import { learnVars, useRun } from "../run/store";

const SENDS = ["http", "tcp", "osc", "udp", "mqtt", "ws_connect", "ws_send"];

/** It is under way while it has neither `sent` nor `problem`. */
export interface Try {
  /** As it was when it was tried. */
  node: Node;
  sent?: SentNode;
  problem?: Problem;
}

/** Each node's latest, by its id. */
const useTries = create<ReadonlyMap<string, Try>>(() => new Map());

useDocument.subscribe((state, before) => {
  if (state.opening !== before.opening) useTries.setState(new Map(), true);
});

export function useTry(node: Node): Try | undefined {
  const found = useTries((tries) => tries.get(node.id));
  // A deleted node's id may have gone to another.
  return found?.node.type === node.type ? found : undefined;
}

export function isUnderWay(attempt?: Try): boolean {
  return attempt !== undefined && !attempt.sent && !attempt.problem;
}

export function wayToTry({ type }: Node): "send" | "listen" | undefined {
  if (type.startsWith("wait_")) return "listen";
  return SENDS.includes(type) ? "send" : undefined;
}

/** The variables known in this session, from the last run and the tries since. */
export function useKnownVars(): Readonly<Record<string, unknown>> {
  return useRun((run) => run.vars);
}

/** Send now or Listen now. It does nothing for a node that cannot be tried, or while a run goes. */
export function tryNode(nodeId: string): void {
  const node = findNode(nodeId);
  const { isRunning, vars } = useRun.getState();
  if (!node || !wayToTry(node) || isRunning || isUnderWay(useTries.getState().get(nodeId))) return;

  const begun = { node };
  const show = (it: Try): void => useTries.setState((all) => new Map(all).set(nodeId, it), true);
  const end = (outcome: Omit<Try, "node">): void => {
    if (useTries.getState().get(nodeId) !== begun) return;
    if (outcome.sent) learnVars(outcome.sent.vars);
    show({ node, ...outcome });
  };
  show(begun);
  const document = { ...useDocument.getState().experiment };
  invoke("experiment_send_node", { document, path: currentHome()?.path, nodeId, vars }).then(
    (sent) => end({ sent }),
    (error: unknown) => end({ problem: inLabels(problemOf(error)) }),
  );
}

export async function stopTry(nodeId: string): Promise<void> {
  const jobs = await invoke("jobs_list");
  const job = jobs.findLast(({ kind, params }) => kind === "node" && params.node_id === nodeId);
  if (job) await invoke("job_stop", { id: job.id });
}
