// How often simulated experiments end in success, with the full number of resamples.
//   npx tsx test/bench/qualify/error-rates.ts
import { successes } from "../../unit/qualify/simulation.js";

const CASES = [
  { tasks: 20, candidates: 1, effect: 0 },
  { tasks: 100, candidates: 1, effect: 0 },
  { tasks: 50, candidates: 5, effect: 0 },
  { tasks: 100, candidates: 2, effect: 0.2 },
];

for (const settings of CASES)
  console.log(
    JSON.stringify({ ...settings, of: 1000, successes: successes({ experiments: 1000, ...settings }) }),
  );
