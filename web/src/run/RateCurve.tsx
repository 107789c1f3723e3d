import { type ReactElement, useEffect, useState } from "react";
import type { RateCurve as Curve } from "../api/generated";
import { invoke } from "../api/invoke";
import { useDocument } from "../document/store";
import { Chart } from "../ui/Chart";
import { figure } from "./figures";

const PAUSE_MS = 150;

/** The rate that the load of this node will ask for, over time. */
export function RateCurve({ nodeId }: { nodeId: string }): ReactElement | null {
  const profile = useDocument(({ experiment }) => {
    const load = experiment.nodes.find((it) => it.id === nodeId)?.load;
    return (load as { profile?: Record<string, unknown> } | null | undefined)?.profile;
  });
  const [curve, setCurve] = useState<Curve>();
  useEffect(() => {
    if (!profile) return;
    let isWanted = true;
    const timer = setTimeout(async () => {
      // The form says what is wrong with a profile.
      const answer = await invoke("load_curve", { profile }).catch(() => undefined);
      if (isWanted) setCurve(answer);
    }, PAUSE_MS);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [profile]);

  if (!profile || !curve) return null;
  const { points, requests, duration_ms, peak } = curve;
  return (
    <div>
      <Chart
        title="Planned requests a second"
        seconds={points.map((it) => it.at_ms / 1000)}
        series={[
          { label: "Rate", colour: "blue", look: "area", values: points.map((it) => it.rate) },
        ]}
      />
      <p className="faint">
        {figure(requests)} requests in {figure(duration_ms / 1000, " s")}, up to{" "}
        {figure(peak, "/s")}
      </p>
    </div>
  );
}
