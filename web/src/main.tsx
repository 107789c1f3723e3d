import "./ui/tokens.css";
import "./ui/base.css";
import { createRoot } from "react-dom/client";
import { connect } from "./api/events";
import { App } from "./shell/App";

connect();
createRoot(document.getElementById("root") as HTMLElement).render(<App />);
