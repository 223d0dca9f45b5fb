import { connect } from "node:net";
import { HOST } from "./ports.js";

export const REPLY_TIMEOUT_MS = 2_000;

/** Sends one request and collects the reply until `isComplete` holds or the server hangs up. */
export async function exchange(
  port: number,
  request: Uint8Array | string,
  isComplete: (reply: Buffer) => boolean = () => false,
): Promise<Buffer> {
  const socket = connect(port, HOST);
  socket.setTimeout(REPLY_TIMEOUT_MS, () => socket.destroy(new Error(`No reply on port ${String(port)}`)));
  socket.write(request);
  let reply = Buffer.alloc(0);
  for await (const chunk of socket as AsyncIterable<Buffer>) {
    reply = Buffer.concat([reply, chunk]);
    if (isComplete(reply)) break;
  }
  return reply;
}
