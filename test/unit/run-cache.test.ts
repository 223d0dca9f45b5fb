// What stays in memory, and what leaves first.
import { expect, test } from "vitest";
import { Memory } from "../../services/client/adapters/core/memory.js";
import { RunCache } from "../../services/engine/memory.js";

function cacheOf(capacity) {
  const cache = new RunCache(capacity);
  const evicted = [];
  const add = (name, bytes) => {
    const run = { bytes, evict: () => evicted.push(name) };
    cache.release(run);
    return run;
  };
  return { cache, evicted, add };
}

test("the run that was used longest ago leaves first, by its size when it was last released", () => {
  const { cache, evicted, add } = cacheOf(100);
  const first = add("first", 30);
  add("second", 30);
  add("third", 30);
  cache.pin(first);
  first.bytes = 50;
  cache.release(first);
  expect(evicted).toEqual(["second"]);
});

test("a pinned run is never evicted", () => {
  const { cache, evicted, add } = cacheOf(100);
  cache.pin(add("pinned", 60));
  for (const name of ["a", "b", "c"]) add(name, 60);
  expect(evicted).toEqual(["a", "b"]);
});

test("a run that is larger than the cache stays until another is released", () => {
  const { evicted, add } = cacheOf(100.5);
  add("empty", 0);
  add("huge", 5000);
  expect(evicted).toEqual(["empty"]);
  add("small", 1);
  expect(evicted).toEqual(["empty", "huge"]);
});

test("an adapter keeps its last 1,024 unlogged artifacts, in the order in which they came", () => {
  const { unloggedArtifacts } = new Memory().of("run");
  const events = Array.from({ length: 1030 }, (_, index) => ({ id: `${index}` }));
  for (const event of events) unloggedArtifacts.set(event.id, event);
  expect([...unloggedArtifacts.values()]).toEqual(events.slice(6));
});
