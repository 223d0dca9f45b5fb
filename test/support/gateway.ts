// A gateway in this process, on a folder that the library has open and so projects.
import { Gateway } from "../../services/gateway/server.js";
import { Tokens } from "../../services/gateway/tokens.js";
import { openBackend } from "../../services/runtime/open-backend.js";
import { SILENT } from "../../services/storage/logger.js";
import { tokensFile } from "./connections.js";

export async function gatewayOn(store, tokens = undefined) {
  const known = tokens && (await Tokens.read(tokensFile(tokens)));
  const gateway = new Gateway({ tokens: known, rateLimit: 5000, logger: SILENT, pages: {} });
  const port = await gateway.listen("127.0.0.1", 0);
  const backend = await openBackend(store, "write");
  gateway.attach(backend);
  return { url: `http://127.0.0.1:${port}`, close: () => gateway.close().finally(() => backend.close()) };
}
