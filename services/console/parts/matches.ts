import { useMemo } from "preact/hooks";
import { ALWAYS, type Answer, ask, useAnswer } from "../api.js";

type Matches = { seqs: number[] | null };

export const wordsOf = (search = ""): string[] => search.toLowerCase().split(/\s+/).filter(Boolean);

/** Whether the event with a `seq` holds the search. The gateway looks, since a page has only the start of each. */
export function useMatches(run: string, q = ""): Answer<(seq: number) => boolean> {
  const isEmpty = wordsOf(q).length === 0;
  const load = async (signal: AbortSignal): Promise<Matches> =>
    isEmpty ? { seqs: null } : ask("matches", { run, q }, signal);
  const { value, failure } = useAnswer("matches", { run, q }, isEmpty ? { load } : ALWAYS);
  const test = useMemo(() => {
    const found = isEmpty ? undefined : value?.seqs && new Set(value.seqs);
    return isEmpty || value ? (seq: number) => found?.has(seq) ?? true : undefined;
  }, [value, isEmpty]);
  return { value: test, failure };
}
