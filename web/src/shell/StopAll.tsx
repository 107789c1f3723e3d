import { OctagonX } from "lucide-react";
import type { ReactElement } from "react";
import { useConnection } from "../api/connection";
import { invoke } from "../api/invoke";
import { Button } from "../ui/Button";
import { Badge } from "../ui/Tone";
import { useAction } from "../ui/useAction";

export function StopAll(): ReactElement {
  const isConnected = useConnection((connection) => connection === "connected");
  const { perform, problem } = useAction();
  return (
    <Button
      look="quiet"
      icon={OctagonX}
      title={problem?.message ?? "Stop every run, emulator and relay on this server"}
      disabled={!isConnected}
      onClick={() => perform(() => invoke("jobs_stop_all"))}
    >
      Stop all
      {problem && <Badge tone="bad">Failed</Badge>}
    </Button>
  );
}
