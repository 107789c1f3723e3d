import { Component, type ReactNode } from "react";
import { Button } from "../ui/Button";
import { Notice } from "../ui/Tone";

/** A page that fails to load or to draw says so, and saving goes on. */
export class Boundary extends Component<{ children: ReactNode }, { error?: unknown }> {
  override state: { error?: unknown } = {};

  static getDerivedStateFromError(error: unknown): { error: unknown } {
    return { error };
  }

  override render(): ReactNode {
    if (!this.state.error) return this.props.children;
    return (
      <section className="app-message stack">
        <h2>This cannot be shown</h2>
        <Notice tone="bad">{String(this.state.error)}</Notice>
        <div className="row">
          <Button onClick={() => this.setState({ error: undefined })}>Try again</Button>
          <Button onClick={() => location.reload()}>Reload the page</Button>
        </div>
      </section>
    );
  }
}
