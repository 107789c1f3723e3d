import { type ReactElement, useCallback } from "react";
import { useShallow } from "zustand/react/shallow";
import { invoke } from "../api/invoke";
import { useDocument } from "../document/store";
import type { Node } from "../document/types";
import { useKnownVars } from "../trying/store";
import { pathText } from "./editing";
import { useSecretChanges } from "./parameters/secretStore";
import { Prose } from "./Prose";
import type { Templated } from "./templated";
import { withSigns } from "./typing";
import { useAnswer } from "./useAnswer";
import { asMap, asText } from "./values";

const DELAY_MS = 250;
const MOST_CHARACTERS = 2000;

/** The node's templates as the engine fills them in, with what this session knows. */
export function Preview({ node, texts }: { node: Node; texts: Templated[] }): ReactElement {
  const vars = useKnownVars();
  const values = useDocument(
    useShallow(({ experiment: { version, name, params, profiles, profile, seed } }) => ({
      version,
      name,
      params,
      profiles,
      profile,
      seed,
    })),
  );
  const ask = useCallback(() => {
    const document = { ...values, nodes: [node], edges: [] };
    return invoke("experiment_resolve", { document, nodeId: node.id, vars });
  }, [values, node, vars]);
  const { value: resolved, failure } = useAnswer(ask, DELAY_MS, useSecretChanges());
  return (
    <section className="preview" aria-label="Preview" tabIndex={0}>
      <h3>Preview</h3>
      {failure ? (
        <p className="form-help">
          <Prose text={failure} />
        </p>
      ) : (
        <dl>
          {texts.map(({ path, label }) => {
            const text = asText(
              path.reduce<unknown>((it, step) => asMap(it)[step], resolved?.node),
            );
            return (
              <div key={pathText(path)}>
                <dt>{label}</dt>
                <dd className="mono">
                  {withSigns(text.slice(0, MOST_CHARACTERS), true)}
                  {(!resolved || text.length > MOST_CHARACTERS) && "…"}
                </dd>
              </div>
            );
          })}
        </dl>
      )}
      {resolved && resolved.missing.length > 0 && (
        <p className="form-help">
          No value yet: <code>{resolved.missing.join(", ")}</code>
        </p>
      )}
    </section>
  );
}
