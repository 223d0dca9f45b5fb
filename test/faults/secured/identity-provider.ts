// A token endpoint for the client credentials grant, whose tokens the broker verifies.
import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { fileWith } from "../../support/cli.js";

export const CLIENT_SECRET = "oidc s3cret/+";

export async function startIdentityProvider() {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const keys = [{ ...publicKey.export({ format: "jwk" }), kid: "only", alg: "RS256", use: "sig" }];
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");
  function token(sub, aud = "kafka") {
    const iat = Math.floor(Date.now() / 1000);
    const body = `${encode({ alg: "RS256", kid: "only" })}.${encode({ sub, aud, iss: "tests", iat, exp: iat + 600 })}`;
    return `${body}.${sign("sha256", Buffer.from(body), privateKey).toString("base64url")}`;
  }
  const requests = [];
  const server = createServer(async (request, response) => {
    const form = Object.fromEntries(new URLSearchParams(await text(request)));
    const [client, secret] = atob(request.headers.authorization.slice("Basic ".length)).split(":");
    requests.push(form);
    const [status, body] =
      secret === CLIENT_SECRET
        ? [200, { access_token: token(client, form.audience), token_type: "Bearer", expires_in: 600 }]
        : [401, { error: "invalid_client", error_description: `not ${secret}` }];
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return {
    token,
    requests,
    keysUrl: `file://${fileWith(JSON.stringify({ keys }), "jwks.json")}`,
    url: (client, secret = CLIENT_SECRET) =>
      `http://${client}:${encodeURIComponent(secret)}@127.0.0.1:${server.address().port}/token?audience=kafka`,
  };
}
