import { Download, FileOutput, FolderOpen } from "lucide-react";
import { type ReactElement, type ReactNode, useEffect, useRef, useState } from "react";
import type { FolderListing, TemplateEntry } from "../api/generated";
import { type Problem, fileUrl, invoke, problemOf } from "../api/invoke";
import { useDocument } from "../document/store";
import type { Experiment } from "../document/types";
import { Prose } from "../forms/Prose";
import { useInfo } from "../shell/start";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Badge, Notice } from "../ui/Tone";
import { useAction } from "../ui/useAction";
import { useFiles } from "./homes";
import { openExperiment, openFile } from "./opening";
import { ProblemText } from "./ProblemText";
import { SaveAs } from "./SaveAs";
import "./ExperimentsDialog.css";

const MOST_BYTES = 4 << 20;

interface Choice {
  key: string;
  experiment: Experiment;
  /** What opening it does to the files. */
  effect: string;
  open: () => Promise<void>;
}

function copyOf(key: string, experiment: Experiment): Choice {
  const effect = "It replaces the working experiment; Undo brings that back.";
  return { key, experiment, effect, open: () => openExperiment(experiment) };
}

async function fromFolder(path?: string): Promise<Choice> {
  const { document, kept_at } = await invoke("document_open", { path });
  return {
    key: `file ${path ?? ""}`,
    experiment: document as Experiment,
    effect: `Changes are saved to ${path ?? kept_at}.`,
    open: () => openFile(path),
  };
}

async function fromUpload(file: File): Promise<Choice> {
  if (file.size > MOST_BYTES) throw new Error(`${file.name} is larger than the limit of 4 MiB.`);
  const text = textOf(await file.arrayBuffer(), file.name);
  return copyOf("upload", (await invoke("experiment_parse", { text })) as Experiment);
}

function textOf(bytes: ArrayBuffer, name: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${name} is not UTF-8 text. Save it as UTF-8, and open it again.`);
  }
}

export function ExperimentsDialog({ onClose }: { onClose: () => void }): ReactElement {
  const isProject = useInfo((info) => Boolean(info?.folder));
  const hasExperiment = useDocument((state) => state.opening > 0);
  const isLocked = useDocument((state) => state.isLocked);
  const [templates, setTemplates] = useState<TemplateEntry[]>([]);
  const [listing, setListing] = useState<FolderListing>();
  const [unlisted, setUnlisted] = useState<Problem>();
  const [choice, setChoice] = useState<Choice>();
  const [exported, setExported] = useState<string>();
  const { perform, problem = unlisted } = useAction();
  const picker = useRef<HTMLInputElement>(null);
  const latest = useRef<Promise<Choice>>(undefined);

  useEffect(() => {
    const fail = (error: unknown): void => setUnlisted(problemOf(error));
    invoke("experiment_templates").then(setTemplates, fail);
    if (isProject) invoke("folder_list").then(setListing, fail);
  }, [isProject]);

  function choose(next: Promise<Choice>): void {
    latest.current = next;
    setChoice(undefined);
    perform(() => next.then((it) => latest.current === next && setChoice(it)));
  }

  function open(): void {
    perform(async () => {
      await (await latest.current)?.open();
      onClose();
    });
  }

  function exportCurrent(): void {
    const document = useDocument.getState().experiment;
    perform(() => invoke("experiment_export", { document }).then(setExported));
  }

  function option(key: string, make: () => Promise<Choice>, content: ReactNode): ReactElement {
    return (
      <button
        key={key}
        type="button"
        className="choice"
        aria-pressed={choice?.key === key}
        onClick={() => choose(make())}
        onDoubleClick={open}
      >
        {content}
      </button>
    );
  }

  const actions = (
    <div className="experiments-foot stack grow">
      {problem && (
        <Notice tone="bad">
          <ProblemText problem={problem} />
        </Notice>
      )}
      {exported && <Exported path={exported} />}
      {choice && <Summary {...choice} />}
      {/* It keeps the summary's room, so that nothing moves between the clicks of a double click. */}
      {!choice && !problem && (
        <Notice>Choose what to open. Opening an experiment does not run it.</Notice>
      )}
      <div className="row">
        <Button icon={FolderOpen} onClick={() => picker.current?.click()}>
          Open JSON…
        </Button>
        <Button icon={FileOutput} disabled={!hasExperiment} onClick={exportCurrent}>
          Export current JSON
        </Button>
        <span className="grow faint">{isLocked && "Stop the run to open another."}</span>
        <Button look="primary" disabled={!choice || isLocked} onClick={open}>
          Open experiment
        </Button>
      </div>
    </div>
  );

  return (
    <Dialog title="Experiments" wide onClose={onClose} actions={actions}>
      <div className="experiments">
        {isProject && (
          <section className="stack" aria-label="In this folder">
            <h3>In this folder</h3>
            <div className="choice-list">
              {[undefined, ...experimentsIn(listing)].map((path) =>
                option(`file ${path ?? ""}`, () => fromFolder(path), <FileName path={path} />),
              )}
            </div>
            {listing?.truncated && <p className="faint">There are too many files to list all.</p>}
            {hasExperiment && !isLocked && <SaveAs onSaved={onClose} />}
          </section>
        )}
        <section className="stack" aria-label="Templates">
          <h3>Templates</h3>
          <div className="choice-cards">
            {templates.map(({ name, title, description, self_contained, document }) =>
              option(
                name,
                () => Promise.resolve(copyOf(name, document as Experiment)),
                <>
                  <span className="row">
                    <strong className="grow">{title}</strong>
                    {self_contained && <Badge tone="good">No setup</Badge>}
                  </span>
                  <span className="faint">
                    <Prose text={description} />
                  </span>
                </>,
              ),
            )}
          </div>
        </section>
      </div>
      <input
        ref={picker}
        type="file"
        accept=".json,.yaml,.yml"
        hidden
        onChange={({ target }) => {
          if (target.files?.[0]) choose(fromUpload(target.files[0]));
          // So that the same file can be picked again once it is mended.
          target.value = "";
        }}
      />
    </Dialog>
  );
}

function experimentsIn(listing?: FolderListing): string[] {
  return listing?.files.filter((it) => it.kind === "experiment").map((it) => it.path) ?? [];
}

function FileName({ path }: { path?: string }): ReactElement {
  const isOpen = useFiles((files) => files.keptAt !== undefined && files.path === path);
  return (
    <span className="row">
      <span className="grow one-line" title={path}>
        {path ?? "Working experiment"}
      </span>
      {isOpen && <Badge>Current</Badge>}
    </span>
  );
}

function Summary({ experiment: { name, nodes, edges }, effect }: Choice): ReactElement {
  const count = ({ length }: unknown[], what: string): string =>
    `${length} ${what}${length === 1 ? "" : "s"}`;
  return (
    <Notice tone="busy">
      <strong>{name}</strong> · {count(nodes, "node")} · {count(edges, "connection")}. {effect}
    </Notice>
  );
}

function Exported({ path }: { path: string }): ReactElement {
  return (
    <Notice tone="good">
      <div className="row">
        <span className="grow">
          Exported to <code>{path}</code>
        </span>
        <a className="button" href={fileUrl(path)} download>
          <Download aria-hidden />
          Download
        </a>
      </div>
    </Notice>
  );
}
