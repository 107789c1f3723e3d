/** A list whose items can be added, moved and removed: as rows, or as cards that fold. */

import { ArrowDown, ArrowUp, Plus, X } from "lucide-react";
import { type ReactElement, use, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { Button, IconButton } from "../../ui/Button";
import { Fold } from "../controls/Fold";
import { pathText } from "../editing";
import { Prose } from "../Prose";
import { asList, asMap, asPairs, freshItem } from "../values";
import { FormContext, isFaulty, type Slot, tooltipOf, useWrite } from "./form";
import { AnyField } from "./MapFields";
import { ValueField } from "./ValueField";

export function ListField({ slot }: { slot: Slot }): ReactElement {
  const { path, shape, look, value } = slot;
  const { faults } = use(FormContext);
  const write = useWrite(path);
  const element = useRef<HTMLDivElement>(null);
  const items = shape.type === "pairs" ? asPairs(value) : asList(value);
  const noun = look.item ?? "Item";
  // Items have no ids, but what is open or focused must move with them.
  const [storedKeys, setKeys] = useState<number[]>([]);
  const firstFree = Math.max(-1, ...storedKeys) + 1;
  const keys = items.map((_, index) => storedKeys[index] ?? firstFree + index);
  const [added, setAdded] = useState<number>();

  /** `order` has, for each new place, the old one. */
  function rearrange(order: number[]): void {
    flushSync(() => {
      setKeys(order.map((index) => keys[index] ?? 0));
      write(order.map((index) => items[index]));
    });
  }

  function move(from: number, to: number, button: HTMLElement): void {
    if (to < 0 || to >= items.length) return;
    rearrange([...items.keys()].with(from, to).with(to, from));
    button.focus();
  }

  function remove(index: number): void {
    rearrange([...items.keys()].toSpliced(index, 1));
    element.current?.querySelector<HTMLElement>(":scope > .form-list-head button")?.focus();
  }

  function add(): void {
    const key = Math.max(-1, ...keys) + 1;
    flushSync(() => {
      setKeys([...keys, key]);
      setAdded(key);
      write([...items, freshItem(shape, look)]);
    });
    element.current?.lastElementChild?.querySelector<HTMLElement>("input, select")?.focus();
  }

  return (
    <div
      ref={element}
      className="form-list"
      role="group"
      aria-label={look.label}
      data-path={pathText(path)}
    >
      <div className="form-list-head row" title={tooltipOf(slot)}>
        <span className="grow" data-faulty={faults.includes(pathText(path))}>
          {look.label}
        </span>
        <Button look="quiet" icon={Plus} disabled={items.length === shape.max} onClick={add}>
          Add {noun.toLowerCase()}
        </Button>
      </div>
      {look.help && (
        <p className="form-help">
          <Prose text={look.help} />
        </p>
      )}
      {items.map((item, index) => {
        const name = `${noun} ${index + 1}`;
        const lower = name.toLowerCase();
        const itemPath = [...path, index];
        const fields = <Item list={slot} index={index} item={item} />;
        return (
          <div
            key={keys[index]}
            className={look.summary ? "form-card" : "form-row"}
            role="group"
            aria-label={name}
            data-faulty={faults.includes(pathText(itemPath))}
          >
            {look.summary ? (
              <Fold
                summary={
                  <>
                    {name} <code className="one-line faint">{look.summary(asMap(item))}</code>
                  </>
                }
                startsOpen={items.length === 1 || keys[index] === added}
                hasProblem={isFaulty(faults, itemPath)}
              >
                {fields}
              </Fold>
            ) : (
              fields
            )}
            <div className="form-item-tools">
              {look.ordered && items.length > 1 && (
                <>
                  <IconButton
                    icon={ArrowUp}
                    label={`Move ${lower} up`}
                    aria-disabled={index === 0}
                    onClick={(event) => move(index, index - 1, event.currentTarget)}
                  />
                  <IconButton
                    icon={ArrowDown}
                    label={`Move ${lower} down`}
                    aria-disabled={index === items.length - 1}
                    onClick={(event) => move(index, index + 1, event.currentTarget)}
                  />
                </>
              )}
              <IconButton
                icon={X}
                label={`Remove ${lower}`}
                disabled={items.length === shape.min}
                onClick={() => remove(index)}
              />
            </div>
          </div>
        );
      })}
    </div>
  );
}

function Item({ list, index, item }: { list: Slot; index: number; item: unknown }): ReactElement {
  const { items, name, value } = list.shape;
  const path = [...list.path, index];
  if (items) {
    const look = { label: list.look.item ?? "Item", fields: list.look.fields };
    return <AnyField slot={{ path, shape: items, look, value: item }} />;
  }
  return (
    <div className="form-grid">
      {[name, value].map((shape = { type: "text" }, side) => {
        const look = { label: side ? "Value" : "Name", span: 6 };
        const slot = { path: [...path, side], shape, look, value: asList(item)[side] };
        return <ValueField key={side} slot={slot} />;
      })}
    </div>
  );
}
