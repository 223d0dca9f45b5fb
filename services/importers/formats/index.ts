import type { Format } from "../format.js";
import { conversations } from "./conversations.js";
import { miniSweAgent } from "./mini-swe-agent.js";

/** The first that recognises one of a file's records reads the file, so the most general come last. */
export const FORMATS: readonly Format[] = [miniSweAgent, conversations];
