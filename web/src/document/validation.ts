/** Asks the engine what is wrong with the experiment, a moment after each edit. */

import { onConnected } from "../api/connection";
import { ApiError, invoke, type Problem, problemOf } from "../api/invoke";
import { currentHome } from "../files/homes";
import { inLabels } from "../forms/wording";
import { current } from "./graph";
import { useProblems } from "./problems";
import { useDocument } from "./store";

const QUIET_MS = 200;

let timer: ReturnType<typeof setTimeout> | undefined;

/** Also for what changes a verdict from outside the experiment, such as a secret that is set. */
export function validateSoon(): void {
  clearTimeout(timer);
  timer = setTimeout(() => void validate(), QUIET_MS);
}

async function validate(): Promise<void> {
  const document = current();
  try {
    const found = await invoke("experiment_check", { document, path: currentHome()?.path });
    if (document !== current()) return;
    const unwired = new Map<string, string[]>();
    for (const { node, port } of found.unwired)
      unwired.set(node, [...(unwired.get(node) ?? []), port]);
    useProblems.setState({
      problems: keepingKnown(found.problems.map(inLabels)),
      profileIssues: found.profile_issues.map((it) => ({ ...it, error: inLabels(it.error) })),
      unreachable: new Set(found.unreachable),
      unwired,
    });
  } catch (error) {
    if (document !== current() || (error instanceof ApiError && error.isOutage)) return;
    const { code, message, help } = problemOf(error);
    useProblems.setState({ ...useProblems.getInitialState(), problems: [{ code, message, help }] });
  }
}

/** So that only the cards whose problems have changed render again. */
function keepingKnown(problems: Problem[]): Problem[] {
  const key = (it: Problem): string =>
    JSON.stringify([it.node, it.field, it.path, it.message, it.help]);
  const known = new Map(useProblems.getState().problems.map((it) => [key(it), it]));
  return problems.map((it) => known.get(key(it)) ?? it);
}

/** Until what it returns is called. */
export function watchProblems(): () => void {
  validateSoon();
  const stops = [
    onConnected(validateSoon),
    useDocument.subscribe((now, before) => now.experiment !== before.experiment && validateSoon()),
    () => clearTimeout(timer),
  ];
  return () => stops.forEach((stop) => stop());
}
