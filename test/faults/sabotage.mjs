// Takes one safeguard out of a service, to show that the checker notices. Loaded with `node --import`.
import { Run } from "../../dist/services/ledger/run.js";
import { SCRIPTS } from "../../dist/services/storage/redis/scripts.js";

if (process.env.SABOTAGE === "fencing") {
  for (const name of Object.keys(SCRIPTS)) {
    SCRIPTS[name] = SCRIPTS[name].replace(/^if (owner|version) .* end$/gm, "");
  }
}

if (process.env.SABOTAGE === "deduplication") {
  const { apply } = Run.prototype;
  Run.prototype.apply = function (event, ...rest) {
    if (event.type === "turn") this.entries.delete(event.id);
    return apply.call(this, event, ...rest);
  };
}
