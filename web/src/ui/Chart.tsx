import { type ReactElement, Suspense, lazy } from "react";
import "./Chart.css";

const Plot = lazy(() => import("./Plot"));

export interface Series {
  label: string;
  /** A token of tokens.css, such as `blue`. */
  colour: string;
  /** One for each x. A gap is `null`. */
  values: (number | null)[];
  look?: "area" | "dashed";
}

export interface PlotProps {
  /** Rising. */
  seconds: number[];
  series: Series[];
}

/** Values over time. What draws them is fetched when the first chart is shown. */
export function Chart({ title, ...plot }: PlotProps & { title: string }): ReactElement {
  return (
    <figure className="chart" aria-label={title}>
      <figcaption>{title}</figcaption>
      <div className="chart-area">
        <Suspense>
          <Plot {...plot} />
        </Suspense>
      </div>
    </figure>
  );
}
