import { useEffect, useState } from "react";
import { problemOf } from "../api/invoke";

interface Answer<T> {
  value?: T;
  failure?: string;
}

/**
 * Asks once `ask` and `revision` have stayed the same for `delayMs`. The last answer stands until
 * the next.
 */
export function useAnswer<T>(ask: () => Promise<T>, delayMs = 0, revision = 0): Answer<T> {
  const [answer, setAnswer] = useState<Answer<T>>({});
  useEffect(() => {
    let isCurrent = true;
    const timer = setTimeout(async () => {
      const next = await ask().then(
        (value) => ({ value }),
        (error: unknown) => ({ failure: problemOf(error).message }),
      );
      if (isCurrent) setAnswer(next);
    }, delayMs);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [ask, delayMs, revision]);
  return answer;
}
