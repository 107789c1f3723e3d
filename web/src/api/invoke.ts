import { parseExactly } from "./exact";
import type { Commands, Refusal } from "./generated";

export type Args<Name extends keyof Commands> = Commands[Name]["args"];
export type Result<Name extends keyof Commands> = Commands[Name]["result"];

export type Problem = Pick<Refusal, "code" | "message"> & Partial<Refusal>;

/** The one thing that `invoke` throws. */
export class ApiError extends Error {
  /** `status` is HTTP's, or 0 if no answer came. */
  constructor(
    readonly problem: Problem,
    readonly status: number,
  ) {
    super(problem.message);
  }

  /** The command was never judged, so it is worth sending again later. */
  get isOutage(): boolean {
    return this.status === 0 || this.status === 401 || this.status > 500;
  }
}

type ArgsIfAny<Name extends keyof Commands> =
  Record<string, never> extends Args<Name> ? [args?: Args<Name>] : [args: Args<Name>];

export async function invoke<Name extends keyof Commands>(
  name: Name,
  ...[args]: ArgsIfAny<Name>
): Promise<Result<Name>> {
  const body = JSON.stringify(args ?? {});
  let status = 0;
  let answer: unknown;
  try {
    const response = await fetch(`/api/invoke/${name}`, {
      method: "POST",
      // A refusal then comes as a 200, which the browser does not log as an error.
      headers: { "Content-Type": "application/json", "Wiretrial-Quiet": "1" },
      body,
      // The last save of a closing tab must outlive it, which browsers allow small requests.
      keepalive: document.hidden && new Blob([body]).size < 60_000,
    });
    answer = parseExactly(await response.text());
    status = Number(response.headers.get("Wiretrial-Status") ?? response.status);
  } catch {
    answer = { code: "server.unreachable", message: "The server cannot be reached." };
  }
  if (status !== 200) throw new ApiError(answer as Problem, status);
  return answer as Result<Name>;
}

/** What was caught, in the one shape that the editor shows. */
export function problemOf(error: unknown): Problem {
  if (error instanceof ApiError) return error.problem;
  return { code: "editor.failed", message: error instanceof Error ? error.message : String(error) };
}

/** Where a report, an export or a capture is downloaded from. */
export function fileUrl(path: string): string {
  return `/api/files?${new URLSearchParams({ path })}`;
}
