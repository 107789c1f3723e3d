import { type ReactElement, useCallback, useId, useState } from "react";
import type { HttpResponse } from "../api/generated";
import { invoke } from "../api/invoke";
import { current } from "../document/graph";
import type { Node } from "../document/types";
import { useAnswer } from "../forms/useAnswer";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { Notice } from "../ui/Tone";
import { addRoute, emulatorOf, httpEmulators, routeFor } from "./mock";
import { useKnownVars } from "./store";

interface Props {
  request: Node;
  response: HttpResponse;
  /** With what was done, if anything. */
  onClose: (outcome?: string) => void;
}

export function MockDialog({ request, response, onClose }: Props): ReactElement | null {
  const form = useId();
  const vars = useKnownVars();
  const emulators = httpEmulators(current().nodes);
  const [emulatorId, setEmulatorId] = useState(emulators[0]?.id ?? "");
  const [typed, setTyped] = useState<string>();
  const { method } = request.request as { method: string };
  const asked = useAnswer(useCallback(() => pathOf(request, vars), [request, vars]));
  const path = typed ?? asked.value ?? "";
  const flaw = flawOf(response);
  // A path that came while the user types would mix with what they type.
  if (!asked.value && !asked.failure) return null;

  function add(): void {
    const emulator = addRoute(routeFor(method, path.trim(), response), emulatorId);
    onClose(emulator && `While the experiment runs, http://${emulator.bind}${path} answers this.`);
  }

  return (
    <Dialog
      title="Mock this"
      onClose={() => onClose()}
      actions={
        <>
          <Button onClick={() => onClose()}>Cancel</Button>
          <Button look="primary" type="submit" form={form} disabled={!path.trim()}>
            Add route
          </Button>
        </>
      }
    >
      <form
        id={form}
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          add();
        }}
      >
        <p>
          An emulator will answer {method} requests with this response: status {response.status},
          its headers and its body.
        </p>
        <Field
          label="Path"
          hint="A part such as :id stands for any value."
          error={path ? undefined : asked.failure}
        >
          {(control) => (
            <input {...control} value={path} onChange={(event) => setTyped(event.target.value)} />
          )}
        </Field>
        <Field label="Emulator" hint={emulatorId && "The new route is tried before its others."}>
          {(control) => (
            <select
              {...control}
              value={emulatorId}
              onChange={(event) => setEmulatorId(event.target.value)}
            >
              {emulators.map((node) => (
                <option key={node.id} value={node.id}>
                  {emulatorOf(node).name} ({emulatorOf(node).bind})
                </option>
              ))}
              <option value="">A new emulator</option>
            </select>
          )}
        </Field>
        {flaw && <Notice tone="doubtful">{flaw}</Notice>}
      </form>
    </Dialog>
  );
}

async function pathOf(request: Node, vars: Record<string, unknown>): Promise<string> {
  const document = { ...current(), nodes: [request], edges: [] };
  const { node } = await invoke("experiment_resolve", { document, nodeId: request.id, vars });
  return new URL((node.request as { url: string }).url).pathname;
}

/** Why the mock would differ from the real thing. */
function flawOf({ body, truncated, headers }: HttpResponse): string | undefined {
  if (truncated) return "The body is too long, so the mock will send only its start.";
  if (body.includes("\uFFFD")) return "The body is not text, so the mock's will differ from it.";
  const hasSecret = [body, ...headers.flat()].some((text) => text.includes("••••"));
  return hasSecret ? "The response holds a secret. The mock will send •••• instead." : undefined;
}
