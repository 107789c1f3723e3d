/** How the window is divided, and its theme. The browser remembers both. */

import { create } from "zustand";
import { persist } from "zustand/middleware";

export type Panel = "timeline" | "results" | "inspector";
export type Theme = "system" | "light" | "dark";

interface Layout {
  theme: Theme;
  /** In pixels, like `panelHeight`. */
  propertiesWidth: number;
  panelHeight: number;
  panel: Panel;
  isPanelOpen: boolean;
  /** Focus mode leaves only the toolbar and the canvas. */
  isFocused: boolean;
}

const PANEL_HEIGHT = 220;
const CHARTS_HEIGHT = 330;

export const useLayout = create<Layout>()(
  persist(
    (): Layout => ({
      theme: "system",
      propertiesWidth: 360,
      panelHeight: PANEL_HEIGHT,
      panel: "timeline",
      isPanelOpen: false,
      isFocused: false,
    }),
    { name: "wiretrial.layout", partialize: (layout) => ({ ...layout, isFocused: false }) },
  ),
);

export function showPanel(panel: Panel): void {
  useLayout.setState({ panel, isPanelOpen: true, isFocused: false });
}

/** Unless the user has given the panel a height. */
export function makeRoomForCharts(): void {
  if (useLayout.getState().panelHeight !== PANEL_HEIGHT) return;
  useLayout.setState({ panelHeight: Math.min(CHARTS_HEIGHT, innerHeight / 2) });
}

export function toggleFullscreen(): void {
  void (document.fullscreenElement
    ? document.exitFullscreen()
    : document.documentElement.requestFullscreen());
}

/** What Esc does when nothing else is left to end: it leaves fullscreen, or else focus mode. */
export function leaveMode(): void {
  if (document.fullscreenElement) toggleFullscreen();
  else useLayout.setState({ isFocused: false });
}
