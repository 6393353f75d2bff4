import { useLayoutEffect, useReducer } from "preact/hooks";

/** A value that tells its watchers when it is replaced. */
export class Value<T> {
  private readonly watchers = new Set<() => void>();

  constructor(private current: T) {}

  get(): T {
    return this.current;
  }

  set(next: T): void {
    if (Object.is(next, this.current)) return;
    this.current = next;
    for (const watcher of [...this.watchers]) watcher();
  }

  /** Gives the function that stops the watching. */
  watch(watcher: () => void): () => void {
    this.watchers.add(watcher);
    return () => this.watchers.delete(watcher);
  }
}

export function watchAll(values: Pick<Value<unknown>, "watch">[], watcher: () => void): () => void {
  const stops = values.map((value) => value.watch(watcher));
  return () => {
    for (const stop of stops) stop();
  };
}

export function useValue<T>(value: Value<T>): T {
  const [, refresh] = useReducer<number, undefined>((count) => count + 1, 0);
  useLayoutEffect(() => value.watch(() => refresh(undefined)), [value]);
  return value.get();
}
