import type { ReactElement } from "react";
import type { ThresholdRecord } from "../api/generated";
import { Badge } from "../ui/Tone";
import { metricFigure, metricName } from "./figures";

const SIGNS: Record<string, string> = { lt: "<", le: "≤", gt: ">", ge: "≥" };

interface Props {
  thresholds: ThresholdRecord[];
  /** Without the figures that were measured. */
  isBrief?: boolean;
}

export function Thresholds({ thresholds, isBrief }: Props): ReactElement {
  return (
    <div className="thresholds">
      {thresholds.map(({ metric, op, value, actual, held }, index) => (
        <Badge key={index} tone={held ? "good" : "bad"}>
          {held ? "✓" : "✕"} {metricName(metric)} {SIGNS[op] ?? op} {metricFigure(metric, value)}{" "}
          {held ? "held" : "not held"}
          {!isBrief && `: ${metricFigure(metric, actual)}`}
        </Badge>
      ))}
    </div>
  );
}
