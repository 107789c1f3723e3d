import { ChartLine, CircleCheck, CircleX, Network, Play, Square } from "lucide-react";
import { lazy, type ReactElement, Suspense, useRef, useState } from "react";
import type { Diagnostic } from "../api/generated";
import { invoke } from "../api/invoke";
import { SaveMark } from "../files/FileControls";
import { type Home, statusOf } from "../files/homes";
import { ProblemText } from "../files/ProblemText";
import { Prose } from "../forms/Prose";
import { Report, ReportLink } from "../history/Report";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { Tabs } from "../ui/Tabs";
import { Badge, Notice } from "../ui/Tone";
import { useAction } from "../ui/useAction";
import { editScenario } from "./files";
import { type Place, placeIn } from "./marks";
import { RunProgress } from "./RunProgress";
import { type ScenarioRun, startScenario, useScenarioRuns } from "./runs";
import { SaveTrouble } from "./SaveTrouble";
import type { TextEditorHandle } from "./TextEditor";
import { Topology } from "./Topology";
import { useCheck } from "./useCheck";

const TextEditor = lazy(() => import("./TextEditor"));

const TABS = { topology: "Topology", report: "Report" };
const OUTCOMES = {
  passed: <Badge tone="good">Passed</Badge>,
  failed: <Badge tone="bad">Failed</Badge>,
  stopped: <Badge>Stopped</Badge>,
};

/** One file: its text on the left, and on the right its topology or its last run's report. */
export function Scenario({ path, home }: { path: string; home: Home<string> }): ReactElement {
  const text = home.wanted ?? "";
  const editor = useRef<TextEditorHandle>(null);
  const { problems, isCurrent, topology, failure } = useCheck(path, text);
  const run = useScenarioRuns((runs) => runs.get(path));
  const { perform, problem: refusal, isBusy } = useAction();
  const isRunning = run !== undefined && !run.ending;
  const reportId = run?.ending?.report_name;

  // A run that has ended shows its report, until the user chooses otherwise.
  const [choice, setChoice] = useState<{ tab: keyof typeof TABS; ending?: object }>();
  const hasResult = Boolean(reportId ?? run?.ending?.error);
  const usual = hasResult ? "report" : "topology";
  const tab = choice && choice.ending === run?.ending ? choice.tab : usual;

  function startOrStop(): void {
    if (isBusy) return;
    perform(() => (isRunning ? invoke("job_stop", { id: run.job.id }) : startScenario(path)));
  }

  return (
    <div className="scenario">
      <div className="page-bar row">
        <h2 className="one-line">{path}</h2>
        <SaveMark status={statusOf(home)} />
        <span className="grow" />
        {isRunning && <RunProgress progress={run.progress} />}
        <span role="status">{run?.ending && OUTCOMES[run.ending.outcome]}</span>
        <Button
          look={isRunning ? "danger" : "primary"}
          icon={isRunning ? Square : Play}
          onClick={startOrStop}
        >
          {isRunning ? "Stop" : "Run scenario"}
        </Button>
      </div>
      <div className="app-banners">
        <SaveTrouble path={path} home={home} />
        {refusal && (
          <Notice tone="bad">
            <ProblemText problem={refusal} />
          </Notice>
        )}
      </div>
      <section aria-label="Text">
        <Suspense fallback={<div className="grow" />}>
          <TextEditor
            ref={editor}
            path={path}
            text={text}
            problems={isCurrent ? problems : undefined}
            onChange={(changed) => editScenario(path, changed)}
          />
        </Suspense>
        {problems.length > 0 ? (
          <Problems path={path} problems={problems} onPick={(at) => editor.current?.goTo(at)} />
        ) : (
          <p className="scenario-foot row faint">
            {topology && !failure && <CircleCheck aria-hidden />}
            <span className="grow">{failure ?? (topology ? "No problems" : "Checking…")}</span>
            <span>Esc, then Tab, leaves the text</span>
          </p>
        )}
      </section>
      <section aria-label="Topology and report">
        <div className="panel-bar row">
          <Tabs
            label="Views"
            tabs={TABS}
            selected={tab}
            onSelect={(it) => setChoice({ tab: it, ending: run?.ending })}
          />
          <span className="grow" />
          {tab === "report" && reportId && <ReportLink id={reportId} />}
          {tab === "topology" && topology && (
            <span className="faint">
              {problems.length > 0
                ? "As it was before the problems"
                : `Duration ${topology.duration}`}
            </span>
          )}
        </div>
        <div className="pane-content" role="tabpanel" aria-label={TABS[tab]}>
          {tab === "report" && <Result run={run} />}
          {tab === "topology" && topology && <Topology topology={topology} />}
          {tab === "topology" && !topology && problems.length > 0 && (
            <EmptyState icon={Network} title="No picture yet">
              It is drawn once the text has no problems.
            </EmptyState>
          )}
        </div>
      </section>
    </div>
  );
}

interface ProblemsProps {
  path: string;
  problems: Diagnostic[];
  onPick: (place: Place) => void;
}

function Problems({ path, problems, onPick }: ProblemsProps): ReactElement {
  return (
    <ul className="scenario-problems" aria-label="Problems">
      {problems.map((problem, index) => {
        const place = placeIn(path, problem);
        return (
          <li key={index}>
            <button type="button" onClick={() => place && onPick(place)}>
              <CircleX aria-hidden />
              <span className="grow">
                {problem.file && problem.file !== path && `${problem.file}:${problem.line}: `}
                <Prose text={problem.message} />
                <small className="faint">
                  <Prose text={problem.help ?? ""} />
                </small>
              </span>
              {place && <span className="faint">Line {place.line}</span>}
            </button>
          </li>
        );
      })}
    </ul>
  );
}

function Result({ run }: { run?: ScenarioRun }): ReactElement {
  const { report_name, error, report_error } = run?.ending ?? {};
  const problem = error ?? report_error;
  return (
    <>
      {problem && (
        <Notice tone="bad">
          <ProblemText problem={problem} />
        </Notice>
      )}
      {report_name && <Report id={report_name} />}
      {!report_name && !problem && (
        <EmptyState icon={ChartLine} title="No report yet">
          A run leaves its checks and plots here.
        </EmptyState>
      )}
    </>
  );
}
