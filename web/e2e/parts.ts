/** The parts of the editor that several specs reach for. */

import type { Page } from "@playwright/test";
import type { Server } from "./fixture";

export const card = (page: Page, id: string) => page.getByTestId(`rf__node-${id}`);
export const pane = (page: Page) => page.getByRole("region", { name: "Properties" });
export const group = (page: Page, name: string) => page.getByRole("group", { name, exact: true });
export const saved = (server: Server) => JSON.parse(server.read("experiment.json"));
export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
