// A gateway in this process, on a folder that the library has open and so projects.
import { join } from "node:path";
import { Gateway } from "../../services/gateway/server.js";
import { Tokens } from "../../services/gateway/tokens.js";
import { openBackend } from "../../services/runtime/open-backend.js";
import { openIndex } from "../../services/runtime/open-index.js";
import { SILENT } from "../../services/storage/logger.js";
import { scratch } from "./cli.js";
import { tokensFile } from "./connections.js";

export async function gatewayOn(store, tokens = undefined) {
  const known = tokens && (await Tokens.read(tokensFile(tokens)));
  const gateway = new Gateway({ tokens: known, rateLimit: 5000, logger: SILENT, pages: {} });
  const port = await gateway.listen("127.0.0.1", 0);
  const backend = await openBackend(store, "write");
  const index = await openIndex({ index: join(scratch(), "index.db") }, backend.log);
  gateway.attach(backend, index);
  return {
    url: `http://127.0.0.1:${port}`,
    close: () =>
      gateway
        .close()
        .finally(() => index.close())
        .finally(() => backend.close()),
  };
}
