import { ChevronLeft, ChevronRight, Download, History, X } from "lucide-react";
import { type ReactElement, useMemo, useState } from "react";
import type { HistoryQuery, HistoryRow } from "../api/generated";
import { fileUrl } from "../api/invoke";
import { ProblemText } from "../files/ProblemText";
import { hrefOf, useRoute } from "../shell/route";
import { Button, IconButton } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { Badge, Notice, type Tone } from "../ui/Tone";
import { Report, ReportLink } from "./Report";
import { SetReport } from "./SetReport";
import { startOf } from "./startOf";
import { useHistory } from "./useHistory";
import "./RunsPage.css";

const KINDS = {
  experiment: "Experiment",
  scenario: "Scenario",
  set: "Set",
  script: "Script",
  limit: "Limit",
};
const OUTCOMES = {
  passed: "Passed",
  failed: "Failed",
  undecided: "Undecided",
  interrupted: "Interrupted",
};
const TONES: Record<string, Tone> = { passed: "good", failed: "bad", undecided: "doubtful" };

export function RunsPage(): ReactElement {
  const { subject } = useRoute();
  const [filter, setFilter] = useState<HistoryQuery>({});
  /** Where each page after the first began, up to the one that is shown. */
  const [starts, setStarts] = useState<string[]>([]);
  const query = useMemo(() => ({ ...filter, after: starts.at(-1) }), [filter, starts]);
  const { page, problem, isStale } = useHistory(query);
  const opened = page?.entries.find((row) => row.id === subject);

  function narrow(key: "text" | "kind" | "outcome", value: string): void {
    setFilter({ ...filter, [key]: value || undefined });
    setStarts([]);
  }

  const choice = (key: "kind" | "outcome", label: string, words: object): ReactElement => (
    <select aria-label={label} onChange={(event) => narrow(key, event.target.value)}>
      <option value="">Any {label.toLowerCase()}</option>
      {Object.entries(words).map(([value, word]) => (
        <option key={value} value={value}>
          {word}
        </option>
      ))}
    </select>
  );

  return (
    <div className="runs-page" data-split={subject !== undefined}>
      <section aria-label="Runs">
        <search className="page-bar row">
          <input
            type="search"
            aria-label="Search by name"
            placeholder="Search by name"
            onChange={(event) => narrow("text", event.target.value.trim())}
          />
          {choice("kind", "Kind", KINDS)}
          {choice("outcome", "Result", OUTCOMES)}
        </search>
        <div key={starts.length} className="runs-list" aria-busy={isStale}>
          {problem && (
            <Notice tone="bad">
              <ProblemText problem={problem} />
            </Notice>
          )}
          {page && page.entries.length > 0 && <RunsTable rows={page.entries} opened={subject} />}
          {page?.entries.length === 0 && (
            <EmptyState icon={History} title={page.total > 0 ? "No run matches" : "No runs yet"}>
              Every run of an experiment, a scenario or a script leaves its report here.
            </EmptyState>
          )}
        </div>
        <nav className="page-bar row" aria-label="Pages of runs">
          <span className="grow faint">
            {page && `Page ${starts.length + 1} · ${page.total.toLocaleString("en")} kept in all`}
          </span>
          <Button
            icon={ChevronLeft}
            disabled={starts.length === 0}
            onClick={() => setStarts(starts.slice(0, -1))}
          >
            Newer
          </Button>
          <Button
            disabled={!page?.next}
            onClick={() => !isStale && page?.next && setStarts([...starts, page.next])}
          >
            Older <ChevronRight aria-hidden />
          </Button>
        </nav>
      </section>
      {subject && (
        <section aria-label="Report">
          <div className="page-bar row">
            <h2 className="grow one-line">{opened?.name ?? subject}</h2>
            {opened && (
              <a className="button" data-look="quiet" href={fileUrl(opened.path)} download>
                <Download aria-hidden />
                Download JSON
              </a>
            )}
            <ReportLink id={subject} />
            <IconButton
              icon={X}
              label="Close the report"
              onClick={() => location.assign(hrefOf("runs"))}
            />
          </div>
          {opened && opened.runs > 1 ? (
            <SetReport key={subject} row={opened} />
          ) : (
            <Report id={subject} />
          )}
        </section>
      )}
    </div>
  );
}

function RunsTable({ rows, opened }: { rows: HistoryRow[]; opened?: string }): ReactElement {
  return (
    <table>
      <thead>
        <tr>
          {["Result", "Name", "Started", "Kind", "Backend", "Seed"].map((title) => (
            <th key={title}>{title}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(({ id, outcome, name, started_at, kind, runs, backend, seed }) => (
          <tr key={id}>
            <td>
              <Badge tone={TONES[outcome]}>{OUTCOMES[outcome]}</Badge>
            </td>
            <td className="one-line">
              <a href={hrefOf("runs", id)} title={name} aria-current={id === opened}>
                {name || id}
              </a>
            </td>
            <td>{startOf(started_at)}</td>
            <td>{kind === "set" ? `Set of ${runs.toLocaleString("en")}` : KINDS[kind]}</td>
            <td>{backend}</td>
            <td>{seed}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
