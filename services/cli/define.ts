import { type Command, InvalidArgumentError } from "commander";

/** A subcommand. Its code is imported only when it runs, so `--help` loads no back end. */
export function define(parent: Command, usage: string, description: string, ...examples: string[]): Command {
  const lines = examples.map((example) => `  ${example}`).join("\n");
  return parent.command(usage).description(description).addHelpText("after", `\nExample:\n${lines}`);
}

export function positiveNumber(text: string): number {
  const value = Number(text);
  if (value > 0 && Number.isFinite(value)) return value;
  throw new InvalidArgumentError("It must be a number above 0.");
}

/** Runs `run(options, ...arguments)` from the loaded module, with the global options among the options. */
export function lazily<Options, Arguments extends unknown[]>(
  load: () => Promise<(options: Options, ...values: Arguments) => Promise<void>>,
): (this: Command) => Promise<void> {
  return async function (this: Command): Promise<void> {
    const run = await load();
    await run(this.optsWithGlobals() as Options, ...(this.processedArgs as Arguments));
  };
}
