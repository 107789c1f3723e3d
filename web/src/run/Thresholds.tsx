import type { ReactElement } from "react";
import type { ThresholdRecord } from "../api/generated";
import { Badge } from "../ui/Tone";
import { metricFigure, metricName } from "./figures";

const SIGNS: Record<string, string> = { lt: "<", le: "≤", gt: ">", ge: "≥" };

export function Thresholds({ thresholds }: { thresholds: ThresholdRecord[] }): ReactElement {
  return (
    <div className="thresholds">
      {thresholds.map(({ metric, op, value, actual, held }, index) => (
        <Badge key={index} tone={held ? "good" : "bad"}>
          {held ? "✓" : "✕"} {metricName(metric)} {SIGNS[op] ?? op} {metricFigure(metric, value)}{" "}
          {held ? "held" : "not held"}: {metricFigure(metric, actual)}
        </Badge>
      ))}
    </div>
  );
}
