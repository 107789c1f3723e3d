import { type ReactElement, Suspense, lazy } from "react";
import { useDocument } from "../document/store";
import { Banners } from "../files/Banners";
import { useFiles } from "../files/homes";
import { Unreadable } from "../files/Unreadable";
import { Boundary } from "./Boundary";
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
      <Banners />
      <main>
        <Boundary key={page}>
          <Suspense>
            {page === "editor" && <OpenedEditor />}
            {page === "scenarios" && <ScenariosPage />}
            {page === "runs" && <RunsPage />}
          </Suspense>
        </Boundary>
      </main>
    </div>
  );
}

function OpenedEditor(): ReactElement | null {
  const isOpened = useDocument((state) => state.opening > 0);
  const problem = useFiles((files) => files.unreadable);
  if (problem) return <Unreadable problem={problem} />;
  return isOpened ? <EditorPage /> : null;
}
