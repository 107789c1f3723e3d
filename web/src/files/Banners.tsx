/** What keeps work from being saved, and the ways out. */

import { X } from "lucide-react";
import type { ReactElement } from "react";
import { useConnection } from "../api/connection";
import { fileUrl } from "../api/invoke";
import { useDocument } from "../document/store";
import { Banner } from "../ui/Banner";
import { IconButton } from "../ui/Button";
import { useFiles } from "./homes";
import { editCopy, settle } from "./opening";
import { TroubleBanner } from "./TroubleBanner";

export function Banners(): ReactElement {
  const connection = useConnection();
  const { troubled, trouble, keptCopy } = useFiles();
  const isLocked = useDocument((state) => state.isLocked);
  return (
    <aside className="app-banners" aria-label="Notices">
      {connection === "gone" && (
        <Banner tone="doubtful" title="The server cannot be reached.">
          Your edits are kept in this browser, and will be saved when it is back.
        </Banner>
      )}
      {connection === "deaf" && (
        <Banner tone="doubtful" title="The server's events do not arrive.">
          Your work is saved, but runs cannot be watched. A proxy must let WebSockets through.
        </Banner>
      )}
      {connection === "signed-out" && (
        <Banner
          tone="doubtful"
          title="The server needs you to sign in again."
          actions={
            <a className="button" href="/login" target="_blank">
              Sign in
            </a>
          }
        >
          Your edits are kept in this browser, and will be saved once you have.
        </Banner>
      )}
      {troubled && trouble && trouble.kind !== "outage" && (
        <TroubleBanner
          key={trouble.kind}
          home={troubled}
          trouble={trouble}
          isLocked={isLocked}
          onSettle={(winner) => settle(troubled, winner)}
          onEditCopy={troubled.path ? () => editCopy(troubled) : undefined}
        />
      )}
      {keptCopy && (
        <Banner
          tone="good"
          title="The other version was exported."
          actions={
            <>
              <a className="button" href={fileUrl(keptCopy)} download>
                Download
              </a>
              <IconButton
                icon={X}
                label="Dismiss"
                onClick={() => useFiles.setState({ keptCopy: undefined })}
              />
            </>
          }
        >
          <code>{keptCopy}</code>
        </Banner>
      )}
    </aside>
  );
}
