// The real registry, behind a proxy that asks for what a hosted one does.
import { once } from "node:events";
import { request as forward } from "node:http";
import { createServer } from "node:https";
import { test } from "vitest";
import { openLedger } from "../../../services/index.js";
import { withBackend } from "../../../services/runtime/open-backend.js";
import { ownSchemas } from "../../../services/storage/kafka/avro-schemas.js";
import { newAuthority } from "./certificates.js";
import { created, plain, world } from "./world.js";

const TOKEN = "registry-s3cret";

/** `refuse` may give a status and headers in place of the registry's answer. */
async function behindProxy({ onTestFinished }, prefix, refuse) {
  const authority = newAuthority("registry-authority");
  const { origin, pathname } = new URL(world.stack.registry);
  const options = { ...authority.issue("registry").pem, ca: authority.pem, requestCert: true };
  const server = createServer(options, (request, response) => {
    const { url, method, headers } = request;
    const refusal = headers.authorization === `Bearer ${TOKEN}` ? refuse(request, response) : [401];
    if (refusal) return response.writeHead(...refusal).end();
    request.pipe(
      forward(origin + url, { method, headers }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
      ),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { cert, key } = authority.issue("client");
  return plain(prefix, {
    registry: `https://localhost:${server.address().port}${pathname}`,
    registryCa: authority.file,
    registryCert: cert,
    registryKey: key,
    registryToken: () => TOKEN,
  });
}

test.concurrent("a 429 repeats one lookup, after Retry-After", async (context) => {
  const { expect } = context;
  const requests = [];
  let [open, mostOpen] = [0, 0];
  const where = await behindProxy(context, "paced", ({ url }, response) => {
    mostOpen = Math.max(mostOpen, ++open);
    response.on("finish", () => open--);
    return requests.push({ url, at: Date.now() }) === 10 ? [429, { "retry-after": "2" }] : undefined;
  });
  await created(where);
  expect([requests.length, mostOpen <= 4]).toEqual([ownSchemas().length + 1, true]);
  const [refused, repeated] = requests.filter(({ url }) => url === requests[9].url);
  expect(repeated.at - refused.at).toBeGreaterThan(1900);
  await expect(openLedger({ ...where, registryToken: () => "wrong" })).rejects.toThrow(
    /registry at .* refused access/,
  );
});

test.concurrent("a 403 makes a record unreadable, unless the account has lost its rights", async (context) => {
  const { expect } = context;
  let forbidden = /\/ids\//;
  const where = await behindProxy(context, "forbidden", ({ url }) =>
    forbidden.test(url) ? [403] : undefined,
  );
  await withBackend(where, "write", async ({ log }) => {
    const records = [{ offset: 5, loggedAt: 0, key: "k", bytes: Buffer.from([0, 0, 1, 0, 0, 2]) }];
    await expect(log.decode(0, records)).rejects.toThrow(/refused access/);
    forbidden = /\/ids\/65536$/;
    expect(await log.decode(0, records)).toMatchObject([{ problem: "its schema id 65536 is unknown" }]);
  });
});
