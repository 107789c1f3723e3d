import { ExternalLink } from "lucide-react";
import type { ReactElement } from "react";

function addressOf(id: string): string {
  return `/api/reports/${encodeURIComponent(id)}`;
}

/** The engine's page of a kept result, in a frame that can run nothing. */
export function Report({ id }: { id: string }): ReactElement {
  return <Frame title="Report" address={addressOf(id)} />;
}

export function Frame({ title, address }: { title: string; address: string }): ReactElement {
  // A frame that is given another address would add to the browser's history.
  return <iframe key={address} className="report-frame" title={title} sandbox="" src={address} />;
}

export function ReportLink({ id }: { id: string }): ReactElement {
  return (
    <a className="button" data-look="quiet" href={addressOf(id)} target="_blank">
      <ExternalLink aria-hidden />
      Open in a new tab
    </a>
  );
}
