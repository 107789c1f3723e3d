import type { LucideIcon } from "lucide-react";
import type { ComponentProps, ReactElement } from "react";
import "./Button.css";

interface ButtonProps extends ComponentProps<"button"> {
  look?: "plain" | "primary" | "quiet" | "danger";
  icon?: LucideIcon;
}

export function Button({ look, icon: Icon, children, ...rest }: ButtonProps): ReactElement {
  return (
    <button type="button" className="button" data-look={look} {...rest}>
      {Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

/** Its label is its tooltip, and what a screen reader says. */
export function IconButton({
  label,
  ...rest
}: ButtonProps & { icon: LucideIcon; label: string }): ReactElement {
  return <Button look="quiet" data-square aria-label={label} title={label} {...rest} />;
}
