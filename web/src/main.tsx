import "./ui/tokens.css";
import "./ui/base.css";
import { createRoot } from "react-dom/client";
import { App } from "./shell/App";
import { start } from "./shell/start";

start();
createRoot(document.getElementById("root") as HTMLElement).render(<App />);
