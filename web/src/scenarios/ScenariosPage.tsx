import { FileText, FileX, FolderOpen, Network, Plus } from "lucide-react";
import { type ReactElement, useEffect, useState } from "react";
import { onConnected } from "../api/connection";
import type { FolderListing } from "../api/generated";
import { invoke, type Problem, problemOf } from "../api/invoke";
import { useScenarioHomes } from "../files/homes";
import { ProblemText } from "../files/ProblemText";
import { hrefOf, useRoute } from "../shell/route";
import { useInfo } from "../shell/start";
import { Button, IconButton } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { Badge } from "../ui/Tone";
import { openScenario } from "./files";
import { NewScenario } from "./NewScenario";
import { findRun } from "./runs";
import { Scenario } from "./Scenario";
import "./ScenariosPage.css";

const PURPOSE = "A scenario describes a network, the traffic on it, and what must hold of that.";

export function ScenariosPage(): ReactElement | null {
  const info = useInfo();
  if (!info) return null;
  if (info.folder) return <Folder />;
  return (
    <EmptyState icon={FolderOpen} title="Scenarios are kept in a folder of yours">
      <p>{PURPOSE} To write and run them here, start wiretrial with a folder. It may be empty.</p>
      <pre>wiretrial serve my-project --open</pre>
    </EmptyState>
  );
}

function Folder(): ReactElement {
  const { subject: path } = useRoute();
  const [isNaming, setNaming] = useState(false);
  const { listing, failure } = useFolder(path);
  const home = useScenarioHomes((homes) => (path ? homes.get(path) : undefined));
  const paths = listing?.files.filter((it) => it.kind === "scenario").map((it) => it.path);
  return (
    <div className="scenarios-page">
      <nav aria-label="Scenarios">
        <div className="page-bar row">
          <h2 className="grow">Scenarios</h2>
          <IconButton icon={Plus} label="New scenario" onClick={() => setNaming(true)} />
        </div>
        <div className="scenario-files">
          {paths?.map((it) => (
            <FileLink key={it} path={it} isOpen={it === path} />
          ))}
          {listing?.truncated && <p className="faint">The folder has too many files to list.</p>}
        </div>
      </nav>
      {path && home && <Scenario key={path} path={path} home={home} />}
      {!home && failure && (
        <EmptyState icon={FileX} title={`${path ?? "The folder"} cannot be opened`}>
          <ProblemText problem={failure} />
        </EmptyState>
      )}
      {!path && paths && !failure && (
        <EmptyState icon={Network} title={paths[0] ? "Choose a scenario" : "No scenarios yet"}>
          <p>{PURPOSE}</p>
          <Button look="primary" icon={Plus} onClick={() => setNaming(true)}>
            Make a scenario
          </Button>
        </EmptyState>
      )}
      {isNaming && <NewScenario onClose={() => setNaming(false)} />}
    </div>
  );
}

function FileLink({ path, isOpen }: { path: string; isOpen: boolean }): ReactElement {
  const hasTrouble = useScenarioHomes((homes) => homes.get(path)?.trouble !== undefined);
  return (
    <a className="row" href={hrefOf("scenarios", path)} title={path} aria-current={isOpen}>
      <FileText aria-hidden />
      <span className="one-line grow">{path}</span>
      {hasTrouble && <Badge tone="bad">Unsaved</Badge>}
    </a>
  );
}

/** Reads the list and the open file, and again whenever another program may have changed them. */
function useFolder(path?: string): { listing?: FolderListing; failure?: Problem } {
  const [listing, setListing] = useState<FolderListing>();
  const [failed, setFailed] = useState<{ path?: string; problem: Problem }>();
  useEffect(() => {
    function read(): void {
      const file = path ? [openScenario(path), findRun(path)] : [];
      Promise.all([invoke("folder_list").then(setListing), ...file]).then(
        () => setFailed(undefined),
        (error: unknown) => setFailed({ path, problem: problemOf(error) }),
      );
    }
    read();
    addEventListener("focus", read);
    const stopListening = onConnected(read);
    return () => {
      removeEventListener("focus", read);
      stopListening();
    };
  }, [path]);
  return { listing, failure: failed?.path === path ? failed?.problem : undefined };
}
