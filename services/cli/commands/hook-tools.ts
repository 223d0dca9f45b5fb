// Describes the recording tools and checks their input. The hook logs each call, and replaces this answer with the id.
import { once } from "node:events";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";
import { commonFields, schemasByType } from "../../ledger/events.js";
import { stopSignal } from "../output.js";
import { version } from "../version.js";

const NO_HOOK =
  'Not recorded: the hook did not run. It needs "handoff hook settings", and this server named "handoff".';
const DESCRIPTIONS = {
  finding: "Record something that you learned. Call it observed only if you saw it, and give the evidence.",
  decision: "Record a choice, its reason, and the approaches that you ruled out.",
  question: "Record an open question. It crosses every handoff until it is answered.",
};

export async function hookTools(): Promise<void> {
  const server = new McpServer({ name: "handoff-ledger", version });
  for (const [type, description] of Object.entries(DESCRIPTIONS)) {
    const fields = Object.entries(schemasByType.get(type)?.shape ?? {});
    const inputSchema: z.ZodType = z.strictObject(
      Object.fromEntries(fields.filter(([name]) => name !== "type" && !(name in commonFields))),
    );
    server.registerTool(`record_${type}`, { description, inputSchema }, () => ({
      content: [{ type: "text", text: NO_HOOK }],
    }));
  }
  const stopped = Promise.race([once(process.stdin, "end"), once(stopSignal(), "abort")]);
  await server.connect(new StdioServerTransport());
  await stopped;
}
