import { type ReactElement, useEffect, useRef } from "react";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import type { PlotProps, Series } from "./Chart";

const HEIGHT = 128;
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export default function Plot({ seconds, series }: PlotProps): ReactElement {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  // As text, so that new values alone do not build the plot again.
  const looks = JSON.stringify(series.map(({ label, colour, look }) => ({ label, colour, look })));

  useEffect(() => {
    const element = holder.current;
    if (!element) return;
    const made = new uPlot(options(element, JSON.parse(looks) as Look[]), undefined, element);
    plot.current = made;
    const resizing = new ResizeObserver(() =>
      made.setSize({ width: element.clientWidth, height: HEIGHT }),
    );
    resizing.observe(element);
    const repaint = (): void => made.redraw(false);
    const chosenTheme = new MutationObserver(repaint);
    chosenTheme.observe(document.documentElement, { attributeFilter: ["data-theme"] });
    const systemTheme = matchMedia("(prefers-color-scheme: dark)");
    systemTheme.addEventListener("change", repaint);
    return () => {
      systemTheme.removeEventListener("change", repaint);
      chosenTheme.disconnect();
      resizing.disconnect();
      made.destroy();
    };
  }, [looks]);

  useEffect(() => {
    plot.current?.setData([seconds, ...series.map((it) => it.values)]);
  }, [seconds, series]);

  return <div ref={holder} />;
}

type Look = Omit<Series, "values">;

function options(element: HTMLElement, looks: Look[]): uPlot.Options {
  // A canvas knows neither `var()` nor `light-dark()`.
  const paint =
    (token: string, strength = 100) =>
    (): string => {
      element.style.outlineColor = `color-mix(in srgb, var(--${token}) ${strength}%, transparent)`;
      return getComputedStyle(element).outlineColor;
    };
  const axis: uPlot.Axis = {
    stroke: paint("faint"),
    font: "11px system-ui, sans-serif",
    grid: { stroke: paint("rule"), width: 1 },
    ticks: { show: false },
    gap: 4,
  };
  return {
    width: element.clientWidth,
    height: HEIGHT,
    padding: [10, 18, 0, 0],
    legend: { markers: { stroke: (_, index) => `var(--${looks[index - 1]?.colour})` } },
    cursor: { y: false, drag: { x: false } },
    scales: { x: { time: false }, y: { range: (_, __, most) => [0, most > 0 ? most * 1.1 : 1] } },
    axes: [
      { ...axis, size: 22, values: (_, ticks) => ticks.map((it) => `${it} s`) },
      { ...axis, size: 42, space: 24, values: (_, ticks) => ticks.map((it) => short.format(it)) },
    ],
    series: [
      { label: "Second" },
      ...looks.map(({ label, colour, look }) => ({
        label,
        stroke: paint(colour),
        width: 1.5,
        dash: look === "dashed" ? [5, 4] : undefined,
        fill: look === "area" ? paint(colour, 14) : undefined,
        points: { size: 4, show: (it: uPlot) => it.data[0].length < 3 },
      })),
    ],
  };
}
