import { Server } from "lucide-react";
import { memo, type ReactElement, useMemo, useState } from "react";
import type { HttpResponse } from "../api/generated";
import { useDocument } from "../document/store";
import type { Node } from "../document/types";
import { Button } from "../ui/Button";
import { Tabs } from "../ui/Tabs";
import { extract } from "./extract";
import { readJson } from "./json";
import { JsonTree } from "./JsonTree";
import { MockDialog } from "./MockDialog";

const TABS = { body: "Response", headers: "Headers" };
/** A long text is laid out only where it is in view, in pieces that end with a line if they can. */
const PIECE = /[^]{1,4000}$|[^]{0,4000}\n|[^]{1,4000}/gu;

interface Props {
  request: Node;
  response: HttpResponse;
}

export const Response = memo(function Response({ request, response }: Props): ReactElement {
  const { body, headers, truncated } = response;
  const [tab, setTab] = useState<keyof typeof TABS>("body");
  const [isMocking, setMocking] = useState(false);
  const [note, setNote] = useState<string>();
  const isLocked = useDocument((state) => state.isLocked);
  const root = useMemo(() => (truncated ? undefined : readJson(body)), [body, truncated]);
  const tree = tab === "body" && root;
  const text = tab === "body" ? body : headers.map((pair) => pair.join(": ")).join("\n");
  return (
    <div className="response stack">
      <div className="row">
        <Tabs label="Parts of the response" tabs={TABS} selected={tab} onSelect={setTab} />
        <Button look="quiet" icon={Server} disabled={isLocked} onClick={() => setMocking(true)}>
          Mock this
        </Button>
      </div>
      <div role="tabpanel" aria-label={TABS[tab]}>
        {tree ? (
          <JsonTree root={tree} onPick={(row) => setNote(extract(request.id, row))} />
        ) : (
          <pre tabIndex={0}>
            {text.match(PIECE)?.map((piece, index) => <span key={index}>{piece}</span>) ?? "Empty"}
          </pre>
        )}
      </div>
      <p className="faint" role="status">
        {note ?? (tree ? "Click a value to extract it." : truncated && "Only its start is kept.")}
      </p>
      {isMocking && (
        <MockDialog
          request={request}
          response={response}
          onClose={(outcome) => {
            setMocking(false);
            setNote(outcome);
          }}
        />
      )}
    </div>
  );
});
