import type { Command } from "commander";

export function addClaimCommands(_program: Command): void {}
