// Describes the recording tools and checks their input. The hook logs each call, and replaces this answer with the id.
import { once } from "node:events";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { z } from "zod";
import { RECORD_TOOLS } from "../../client/record-tools.js";
import { stopSignal } from "../output.js";
import { version } from "../version.js";

const NO_HOOK =
  'Not recorded: the hook did not run. It needs "handoff hook settings", and this server named "handoff-hook".';

export async function hookTools(): Promise<void> {
  const server = new McpServer({ name: "handoff-ledger", version });
  for (const { name, description, input } of RECORD_TOOLS) {
    const inputSchema: z.ZodType = input;
    server.registerTool(name, { description, inputSchema }, () => ({
      content: [{ type: "text", text: NO_HOOK }],
    }));
  }
  const stopped = Promise.race([once(process.stdin, "end"), once(stopSignal(), "abort")]);
  await server.connect(new StdioServerTransport());
  await stopped;
}
