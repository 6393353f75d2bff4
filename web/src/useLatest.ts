import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { oneAtATime } from "./api";

/** What `work` gives, which runs again when `key` changes. The last answer stays until the next. */
export function useLatest<T>(key: string, work: () => Promise<T>): T | null {
  const [answer, setAnswer] = useState<T | null>(null);
  const wanted = useRef(work);
  wanted.current = work;
  const load = useMemo(() => oneAtATime(async () => setAnswer(await wanted.current())), []);
  useLayoutEffect(load, [key]);
  return answer;
}
