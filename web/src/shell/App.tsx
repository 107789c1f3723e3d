import { type ReactElement, Suspense, lazy } from "react";
import { EditorPage } from "./EditorPage";
import { Header } from "./Header";
import { useLayout } from "./layout";
import { useRoute } from "./route";
import "./App.css";

const ScenariosPage = lazy(async () => ({
  default: (await import("../scenarios/ScenariosPage")).ScenariosPage,
}));
const RunsPage = lazy(async () => ({ default: (await import("../history/RunsPage")).RunsPage }));

export function App(): ReactElement {
  const { page } = useRoute();
  const isFocused = useLayout((layout) => layout.isFocused) && page === "editor";
  return (
    <div className="app" data-focused={isFocused}>
      <Header />
      <main>
        <Suspense>
          {page === "editor" && <EditorPage />}
          {page === "scenarios" && <ScenariosPage />}
          {page === "runs" && <RunsPage />}
        </Suspense>
      </main>
    </div>
  );
}
