import { Monitor, Moon, Sun } from "lucide-react";
import { type ReactElement, useLayoutEffect } from "react";
import { Place } from "../files/FileControls";
import { IconButton } from "../ui/Button";
import "../ui/Tabs.css";
import { useLayout } from "./layout";
import logo from "./logo.svg";
import { PAGES, type Page, hrefOf, useRoute } from "./route";
import { StopAll } from "./StopAll";

export function Header(): ReactElement {
  const { page } = useRoute();
  return (
    <header className="app-header row">
      <h1 className="row">
        <img src={logo} alt="" width={22} height={22} />
        wiretrial
      </h1>
      <nav className="tabs" aria-label="Pages">
        {(Object.keys(PAGES) as Page[]).map((it) => (
          <a key={it} href={hrefOf(it)} aria-current={it === page ? "page" : undefined}>
            {PAGES[it]}
          </a>
        ))}
      </nav>
      <Place isEditor={page === "editor"} />
      <StopAll />
      <ThemeButton />
    </header>
  );
}

const THEMES = {
  system: { icon: Monitor, next: "light" },
  light: { icon: Sun, next: "dark" },
  dark: { icon: Moon, next: "system" },
} as const;

function ThemeButton(): ReactElement {
  const theme = useLayout((layout) => layout.theme);
  useLayoutEffect(() => document.documentElement.setAttribute("data-theme", theme), [theme]);
  const { icon, next } = THEMES[theme];
  return (
    <IconButton
      icon={icon}
      label={`Theme: ${theme}`}
      onClick={() => useLayout.setState({ theme: next })}
    />
  );
}
