import { Check, Ear, Send, Square, X } from "lucide-react";
import type { ReactElement } from "react";
import { useNode } from "../document/graph";
import { useDocument } from "../document/store";
import type { Node } from "../document/types";
import { ProblemText } from "../files/ProblemText";
import { Prose } from "../forms/Prose";
import { useRun } from "../run/store";
import { Button } from "../ui/Button";
import { useAction } from "../ui/useAction";
import { isRouted, routeThroughImpairment } from "./impair";
import { Response } from "./Response";
import { isUnderWay, stopTry, type Try, tryNode, useTry, wayToTry } from "./store";
import "./TryNode.css";

const WAYS = {
  send: { icon: Send, label: "Send now", meanwhile: "Sending…" },
  listen: { icon: Ear, label: "Listen now", meanwhile: "Listening…" },
};

/** Send now or Listen now, and what came of it. Nothing, for a node that cannot be tried. */
export function TryNode({ nodeId }: { nodeId: string }): ReactElement | null {
  const node = useNode(nodeId);
  const way = node && wayToTry(node);
  return node && way ? <Trial key={nodeId} node={node} {...WAYS[way]} /> : null;
}

function Trial({ node, icon, label, meanwhile }: { node: Node } & typeof WAYS.send): ReactElement {
  const attempt = useTry(node);
  const isRunning = useRun((run) => run.isRunning);
  const isDatagram = node.type === "osc" || node.type === "udp";
  const hasRelay = useDocument(({ experiment }) => isDatagram && isRouted(node, experiment));
  const stopping = useAction();
  const isBusy = isUnderWay(attempt);
  return (
    <section className="trial stack" aria-label="Try this node">
      <div className="row">
        <Button
          icon={isBusy ? Square : icon}
          title={isBusy ? undefined : isRunning ? "Not while a run goes" : "Ctrl+Enter"}
          disabled={isRunning && !isBusy}
          onClick={() => (isBusy ? stopping.perform(() => stopTry(node.id)) : tryNode(node.id))}
        >
          {isBusy ? "Stop trying" : label}
        </Button>
        {isDatagram && !hasRelay && (
          <Button disabled={isRunning} onClick={() => routeThroughImpairment(node)}>
            Route through impairment
          </Button>
        )}
        {!attempt && !isDatagram && <span className="faint">without running the experiment</span>}
      </div>
      {hasRelay && <p className="faint">Its relay forwards only while the experiment runs.</p>}
      <div role="status">
        {isBusy && <p className="faint">{stopping.problem?.message ?? meanwhile}</p>}
        {attempt && !isBusy && <Outcome {...attempt} />}
      </div>
      {attempt?.sent?.response?.status ? (
        <Response request={attempt.node} response={attempt.sent.response} />
      ) : null}
    </section>
  );
}

function Outcome({ sent, problem }: Try): ReactElement {
  const response = sent?.response;
  const isGood = sent !== undefined && !response?.error;
  const Sign = isGood ? Check : X;
  const known = Object.keys(sent?.vars ?? {}).map((name) => `{{${name}}}`);
  return (
    <div className="trial-outcome" data-tone={isGood ? "good" : "bad"}>
      <Sign role="img" aria-hidden={false} aria-label={isGood ? "Succeeded" : "Failed"} />
      <div className="grow">
        {/* Its line is one of the JSON that was sent, which the user never sees. */}
        {problem && <ProblemText problem={{ ...problem, line: undefined, excerpt: undefined }} />}
        {response?.status ? (
          <p>
            <strong>
              {response.status} {response.status_text}
            </strong>{" "}
            · {duration(response.latency_ms)} · {size(response.body_bytes)}
          </p>
        ) : (
          sent && <p>{response?.error ? <Prose text={response.error} /> : sent.detail}</p>
        )}
        {known.length > 0 && (
          <p className="faint">
            Now known: <code>{known.join(" ")}</code>
          </p>
        )}
        {sent?.problems.map((it, index) => (
          <p key={index} className="faint">
            {it.node}: <Prose text={it.message} />
          </p>
        ))}
      </div>
    </div>
  );
}

function duration(ms: number): string {
  return `${ms.toFixed(ms < 10 ? 1 : 0)} ms`;
}

function size(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20
    ? `${(bytes / 1024).toFixed(1)} KiB`
    : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}
