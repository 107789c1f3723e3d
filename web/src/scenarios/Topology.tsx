import { Monitor, Router } from "lucide-react";
import { memo, type ReactElement } from "react";
import type { TopologyPicture } from "../api/generated";
import { curve, draw, type DrawnLink, hostedLines, LINE_PX } from "./layout";
import "./Topology.css";

const MOST_DRAWN = 400;
const COLOURS = ["blue", "orange", "teal", "violet", "rose"].map((name) => `var(--${name})`);

/** The nodes, the links with their settings, and in colour the way of each workload. */
export const Topology = memo(function Topology(props: { topology: TopologyPicture }): ReactElement {
  const { nodes, links, flows } = props.topology;
  const size = `Nodes: ${nodes.length}. Links: ${links.length}.`;
  if (Math.max(nodes.length, links.length, flows.length) > MOST_DRAWN) {
    return <p className="topology faint">This topology is too large to draw. {size}</p>;
  }
  const { places, links: drawn, box } = draw(props.topology);
  const coloured = flows.map((flow, at) => ({ ...flow, colour: COLOURS[at % COLOURS.length] }));
  return (
    <figure className="topology">
      <div role="group" aria-label="Topology" tabIndex={0}>
        <svg
          viewBox={`${box.x} ${box.y} ${box.width} ${box.height}`}
          style={{
            minWidth: box.width * 0.75,
            minHeight: box.height * 0.75,
            maxWidth: box.width * 1.3,
          }}
        >
          {drawn.map((it) => (
            <g key={it.link.id}>
              <path className="topology-link" d={curve(it)} />
              {coloured
                .filter((flow) => flow.links.includes(it.link.id))
                .slice(0, COLOURS.length)
                .map(({ id, colour }, at) => (
                  <path
                    key={id}
                    className="topology-flow"
                    stroke={colour}
                    d={curve(it, (at % 2 ? 5 : -5) * (1 + (at >> 1)))}
                  />
                ))}
            </g>
          ))}
          {drawn.map((it) => (
            <LinkLabel key={it.link.id} {...it} />
          ))}
          {nodes.map((node) => {
            const { id, role } = node;
            const Icon = role === "router" ? Router : Monitor;
            const { x, y } = places.get(id) ?? { x: 0, y: 0 };
            return (
              <g key={id} className="topology-node" transform={`translate(${x} ${y})`}>
                <rect x={-21} y={-21} width={42} height={42} rx={role === "router" ? 21 : 10} />
                <g transform="scale(1.25) translate(-8 -8)">
                  <Icon size={16} aria-hidden />
                </g>
                <text y={37}>{id}</text>
                {hostedLines(node).map((line, at) => (
                  <text key={line} className="topology-hosted" y={37 + (at + 1) * LINE_PX}>
                    {line}
                  </text>
                ))}
              </g>
            );
          })}
        </svg>
      </div>
      {flows.length > 0 && (
        <ul aria-label="Workloads" tabIndex={0}>
          {coloured.map(({ id, colour, nodes: way }) => (
            <li key={id} className="row">
              <i style={{ color: colour }} />
              <strong>{id}</strong>
              <span className="faint">
                {way[0]} → {way.at(-1)}
              </span>
            </li>
          ))}
        </ul>
      )}
    </figure>
  );
});

function LinkLabel({ link, middle, lines, width, height }: DrawnLink): ReactElement {
  return (
    <g className="topology-label" transform={`translate(${middle.x} ${middle.y - height / 2})`}>
      <rect x={-width / 2} width={width} height={height} rx={6} />
      {[link.id, ...lines].map((line, at) => (
        <text key={at} y={(at + 1) * LINE_PX + 1}>
          {line}
        </text>
      ))}
    </g>
  );
}
