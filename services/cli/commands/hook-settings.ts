import type { HookOptions } from "../../claude-code/answer.js";
import { settingsFor } from "../../claude-code/settings.js";
import { readTerms } from "../../claude-code/terms.js";
import { environmentName, SERVER_OPTIONS } from "../../runtime/settings.js";
import { print, warn } from "../output.js";

const FROM_ENVIRONMENT = ["token", ...SERVER_OPTIONS] as const;

export async function hookSettings(options: HookOptions): Promise<void> {
  if (options.terms) await readTerms(options.terms, "any", warn);
  const left = FROM_ENVIRONMENT.filter((option) => options[option] !== undefined).map(environmentName);
  if (left.length > 0) warn(`settings hold no credentials: set ${left.join(", ")} where Claude Code runs`);
  if (options.mode === "observe" && (options.authorise || options.whenDown === "stop"))
    warn("--mode observe denies and stops nothing, so --authorise and --when-down stop have no effect");
  await print(JSON.stringify(settingsFor(options), null, 2));
}
