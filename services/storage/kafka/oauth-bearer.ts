// SASL OAUTHBEARER (RFC 7628). kafkajs's own ignores the broker's answer, so a bad token would look like an outage.
import type { Mechanism } from "kafkajs";
import type { OAuthBearer } from "./settings.js";

const LENGTH_BYTES = 4;

function firstMessage(token: string, extensions: string[]): Buffer {
  const text = Buffer.from(["n,,", `auth=Bearer ${token}`, ...extensions, "", ""].join("\x01"));
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeInt32BE(text.length);
  return Buffer.concat([length, text]);
}

export function oauthBearer({ token, extensions }: OAuthBearer): Mechanism {
  return {
    mechanism: "oauthbearer",
    authenticationProvider: ({ saslAuthenticate }) => ({
      async authenticate() {
        const message = firstMessage(await token(), extensions);
        const answer = await saslAuthenticate<string>({
          request: { encode: () => message },
          response: { decode: (bytes) => bytes.subarray(LENGTH_BYTES), parse: String },
        });
        // A broker refuses with a challenge in JSON, and not with an error code.
        const status = /"status"\s*:\s*"([\w -]{0,80})/.exec(answer ?? "")?.[1];
        if (status !== undefined) throw new Error(`SASL OAUTHBEARER authentication failed: ${status}`);
      },
    }),
  };
}
