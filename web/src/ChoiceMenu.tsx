// A list of things to show or hide.
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { inBackground } from "./api";
import { EVERYTHING, isChosen, only, toggled, type Choice } from "./choice";
import { cssColour, formatNumber } from "./format";
import { useLatest } from "./useLatest";

const MOST_LISTED = 200;

export interface Item {
  id: number;
  name: string;
  detail: string;
  colour?: number;
}

/** Things that may be too many to hold. */
export interface Items {
  count: number;
  /** The ids of all that have a text, and the first of those things. */
  find: (text: string, most: number) => Promise<{ ids: number[]; first: Item[] }>;
}

export function listed(items: Item[]): Items {
  return {
    count: items.length,
    find(text, most) {
      const found = items.filter(({ name, detail }) => `${name} ${detail}`.toLowerCase().includes(text.toLowerCase()));
      return Promise.resolve({ ids: found.map(({ id }) => id), first: found.slice(0, most) });
    },
  };
}

interface Props {
  title: string;
  items: Items;
  choice: Choice;
  onChange: (choice: Choice) => void;
}

function Choices({ title, items, choice, onChange }: Props): JSX.Element {
  const [search, setSearch] = useState("");
  const { ids = [], first = [] } = useLatest(`${items.count} ${search}`, () => items.find(search, MOST_LISTED)) ?? {};
  const chooseFound = async (): Promise<void> => onChange({ only: true, ids: (await items.find(search, 0)).ids });
  return (
    <div class="menu" role="group" aria-label={title}>
      <div class="menu-tools">
        <input
          type="search"
          placeholder="Find"
          aria-label={`Find in ${title}`}
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
        <button onClick={() => (search ? inBackground(chooseFound()) : onChange(EVERYTHING))}>
          {search ? "These" : "All"}
        </button>
        <button onClick={() => onChange(only())}>None</button>
      </div>
      <ul>
        {first.map((item) => (
          <li key={item.id}>
            <label>
              <input
                type="checkbox"
                checked={isChosen(choice, item.id)}
                onChange={() => onChange(toggled(choice, item.id))}
              />
              {item.colour !== undefined && <i class="swatch" style={{ background: cssColour(item.colour) }} />}
              <span class="name">{item.name}</span>
              <span class="faint">{item.detail}</span>
            </label>
            <button class="link" onClick={() => onChange(only(item.id))}>
              only
            </button>
          </li>
        ))}
        {ids.length > MOST_LISTED && (
          <li class="faint">and {formatNumber(ids.length - MOST_LISTED)} more; type to narrow</li>
        )}
      </ul>
    </div>
  );
}

export function ChoiceMenu(props: Props): JSX.Element {
  const { title, items, choice } = props;
  const [isOpen, setOpen] = useState(false);
  const holder = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const closeFromOutside = (event: PointerEvent): void => {
      if (!holder.current?.contains(event.target as Node)) setOpen(false);
    };
    addEventListener("pointerdown", closeFromOutside);
    return () => removeEventListener("pointerdown", closeFromOutside);
  }, []);
  function closeOnEscape(event: KeyboardEvent): void {
    if (!isOpen || event.key !== "Escape") return;
    event.preventDefault();
    setOpen(false);
    holder.current?.querySelector("button")?.focus();
  }
  const shown = choice.only ? choice.ids.length : items.count - choice.ids.length;
  return (
    <div class="menu-holder" ref={holder} onKeyDown={closeOnEscape}>
      <button
        class={`drop${shown < items.count ? " active" : ""}`}
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
      >
        {shown < items.count ? `${title}: ${formatNumber(shown)} of ${formatNumber(items.count)}` : title}
      </button>
      {isOpen && <Choices {...props} />}
    </div>
  );
}
