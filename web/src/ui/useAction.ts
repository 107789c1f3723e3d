import { useState } from "react";
import { type Problem, problemOf } from "../api/invoke";

interface Action {
  isBusy: boolean;
  /** Why the last one failed. */
  problem?: Problem;
  perform: (work: () => Promise<unknown>) => void;
}

/** For buttons that ask the server, and must show a refusal. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "perform">>({ isBusy: false });
  function perform(work: () => Promise<unknown>): void {
    setState({ isBusy: true });
    work().then(
      () => setState({ isBusy: false }),
      (error: unknown) => setState({ isBusy: false, problem: problemOf(error) }),
    );
  }
  return { ...state, perform };
}
