// Which samples the viewer shows: the event, and the way down through threads, binaries and functions.
import type { Parameters } from "./api";
import { CHOICE_SHAPE, choiceParameter, EVERYTHING, only, type Choice } from "./choice";
import type { Store } from "./store";
import type { Trace } from "./trace";
import type { Value } from "./value";

export type By = "thread" | "binary" | "function";

export const EVERY_BY: By[] = ["thread", "binary", "function"];
export const PLURAL: Record<By, string> = { thread: "threads", binary: "binaries", function: "functions" };

/** A table of the drill-down. It counts the samples that the levels before it have chosen. */
export interface Level {
  by: By;
  choice: Choice;
}

export interface NamedFunction {
  id: number;
  name: string;
}

export class Profile {
  readonly event: Value<number>;
  readonly levels: Value<Level[]>;
  /** In percent of the range in view. */
  readonly threshold: Value<number>;
  /** The one whose callers, callees and lines are shown. */
  readonly inspected: Value<NamedFunction | null>;

  constructor(trace: Trace, store: Store) {
    this.event = store.keep("profile", trace.profiles[0]?.id ?? 0);
    this.levels = store.keep<Level[]>(
      "levels",
      [{ by: "thread", choice: EVERYTHING }],
      [{ by: "", choice: CHOICE_SHAPE }],
    );
    this.threshold = store.keep("threshold", 0.5);
    this.inspected = store.keep<NamedFunction | null>("function", null, { id: 0, name: "" });
  }

  /** For the samples that the first `count` levels choose. */
  parameters(count = Infinity): Parameters {
    const chosen = this.levels.get().slice(0, count);
    const choices = chosen.map(({ by, choice }): [string, string] => [PLURAL[by], choiceParameter(choice)]);
    return { event: this.event.get(), ...Object.fromEntries(choices) };
  }

  /** The load graphs show the last level's items. */
  graphedBy(): By {
    return this.levels.get().at(-1)?.by ?? "thread";
  }

  choose(index: number, choice: Choice): void {
    this.levels.set(this.levels.get().map((level, i) => (i === index ? { ...level, choice } : level)));
  }

  /** Makes a level the last, by something else. */
  divide(index: number, by: By): void {
    this.levels.set([...this.levels.get().slice(0, index), { by, choice: EVERYTHING }]);
  }

  /** Chooses one item alone, and opens a level on it. */
  drill(index: number, item: number): void {
    this.choose(index, only(item));
    const levels = this.levels.get();
    const used = levels.slice(0, index + 1).map((level) => level.by);
    const next = levels[index + 1]?.by ?? EVERY_BY.find((by) => !used.includes(by));
    if (next) this.divide(index + 1, next);
  }

  /** Drops a level and those after it. */
  close(index: number): void {
    this.divide(index - 1, this.levels.get()[index - 1]?.by ?? "thread");
  }
}

/** "m" is the machine's load graph, and "s" and a number a CPU's. */
export function isLoadRow(key: string): boolean {
  return /^[ms]/.test(key);
}
