import { ReactFlowProvider } from "@xyflow/react";
import { ChevronDown, ChevronRight } from "lucide-react";
import type { ReactElement, ReactNode } from "react";
import { Canvas } from "../canvas/Canvas";
import { Properties } from "../forms/Properties";
import { Inspector } from "../inspector/Inspector";
import { Results, ResultsTab } from "../run/Results";
import { RunSummary } from "../run/RunSummary";
import { Timeline } from "../run/Timeline";
import { IconButton } from "../ui/Button";
import { Tabs } from "../ui/Tabs";
import { showPanel, useLayout } from "./layout";
import { Splitter } from "./Splitter";
import { Toolbar } from "./Toolbar";
import "./EditorPage.css";

const PANELS = { timeline: "Run timeline", results: "Results", inspector: "Inspector" };

export function EditorPage(): ReactElement {
  return (
    <ReactFlowProvider>
      <div className="editor-page">
        <Toolbar />
        <div className="canvas-pane">
          <Canvas />
        </div>
        <PropertiesPane>
          <Properties />
        </PropertiesPane>
        <BottomPanel timeline={<Timeline />} results={<Results />} inspector={<Inspector />} />
      </div>
    </ReactFlowProvider>
  );
}

// The panes are handed their content, so that resizing one does not render that again.

function PropertiesPane({ children }: { children: ReactNode }): ReactElement {
  const width = useLayout((layout) => layout.propertiesWidth);
  return (
    <section className="properties-pane" aria-label="Properties" style={{ width }}>
      <Splitter
        label="Width of the properties"
        edge="left"
        size={width}
        least={280}
        most={innerWidth * 0.6}
        onResize={(propertiesWidth) => useLayout.setState({ propertiesWidth })}
      />
      <div className="pane-content">{children}</div>
    </section>
  );
}

function BottomPanel(content: Record<keyof typeof PANELS, ReactNode>): ReactElement {
  const panel = useLayout((layout) => layout.panel);
  const isOpen = useLayout((layout) => layout.isPanelOpen);
  const height = useLayout((layout) => layout.panelHeight);
  return (
    <section className="bottom-panel" aria-label="Bottom panel" style={isOpen ? { height } : {}}>
      {isOpen && (
        <Splitter
          label="Height of the bottom panel"
          edge="top"
          size={height}
          least={120}
          most={innerHeight * 0.7}
          onResize={(panelHeight) => useLayout.setState({ panelHeight })}
        />
      )}
      <div className="panel-bar row">
        <IconButton
          icon={isOpen ? ChevronDown : ChevronRight}
          label={isOpen ? "Fold the panel" : "Unfold the panel"}
          aria-expanded={isOpen}
          onClick={() => useLayout.setState({ isPanelOpen: !isOpen })}
        />
        <Tabs
          label="Panels"
          tabs={{ ...PANELS, results: <ResultsTab /> }}
          selected={panel}
          onSelect={showPanel}
        />
        <RunSummary />
      </div>
      {isOpen && (
        <div className="pane-content" role="tabpanel" aria-label={PANELS[panel]}>
          {content[panel]}
        </div>
      )}
    </section>
  );
}
