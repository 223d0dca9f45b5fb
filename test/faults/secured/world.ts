// One broker with ACLs and a listener for each way to log in. The plain listener's callers may do anything.
import { execFile } from "node:child_process";
import { realpathSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import kafkajs from "kafkajs";
import { afterAll, beforeAll } from "vitest";
import { kafkaRuntime, startStack } from "../../../infra/stack/index.js";
import { openLedger } from "../../../services/index.js";
import { fileWith, root, scratch } from "../../support/cli.js";
import { connected, kafkaClient } from "../../support/ledgers.js";
import { newAuthority } from "./certificates.js";
import { startIdentityProvider } from "./identity-provider.js";
import { freePort } from "./redis-servers.js";

export const SCRAM = { username: "fleet", password: "kafka-s3cret" };
export const REDIS_PASSWORD = "redis:s3cret@/";
export const EXAMPLE = `${root}examples/events.jsonl`;
export const HAS_IPV6 = Object.values(networkInterfaces())
  .flat()
  .some(({ address }) => address === "::1");

const USERS = [
  "reader",
  "agent",
  "gateway",
  "projector",
  "auditor",
  "archiver",
  "stranger",
  "limited",
  "queued",
  "owner",
];
const SECURITY = "org.apache.kafka.common.security";
const run = promisify(execFile);

/** Filled before the first test. */
export const world = {};

function brokerProperties({ authority, provider }) {
  const { pem } = authority.issue("broker", "DNS:localhost,IP:::1,IP:127.0.0.1");
  const passwords = USERS.map((user) => `user_${user}="${user}-s3cret"`).join(" ");
  return {
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "super.users": "User:ANONYMOUS;User:fleet;User:CN=fleet;User:limited;User:queued;User:owner",
    "create.topic.policy.class.name": "HostedPolicy",
    "ssl.keystore.type": "PEM",
    "ssl.keystore.location": fileWith(`${pem.key}${pem.cert}`, "broker.pem"),
    "ssl.truststore.type": "PEM",
    "ssl.truststore.location": authority.file,
    "listener.name.mutual.ssl.client.auth": "required",
    "listener.name.cloud.sasl.enabled.mechanisms": "PLAIN,OAUTHBEARER",
    "listener.name.cloud.plain.sasl.jaas.config": `${SECURITY}.plain.PlainLoginModule required ${passwords};`,
    "listener.name.cloud.oauthbearer.sasl.jaas.config": `${SECURITY}.oauthbearer.OAuthBearerLoginModule required;`,
    "listener.name.cloud.oauthbearer.sasl.server.callback.handler.class": `${SECURITY}.oauthbearer.OAuthBearerValidatorCallbackHandler`,
    // kafkajs logs in again ten seconds before a session ends.
    "listener.name.cloud.oauthbearer.connections.max.reauth.ms": "12000",
    "sasl.oauthbearer.jwks.endpoint.url": provider.keysUrl,
    "sasl.oauthbearer.expected.audience": "kafka",
    "sasl.oauthbearer.expected.issuer": "tests",
  };
}

beforeAll(async () => {
  const { java, libs } = await kafkaRuntime();
  const classes = scratch();
  const classPath = ["-cp", [join(libs, "*"), classes].join(delimiter)];
  const sources = ["Client", "HostedPolicy"].map((name) => `${root}test/faults/secured/${name}.java`);
  await run(join(dirname(realpathSync(java)), "javac"), [
    ...classPath,
    "-proc:none",
    "-d",
    classes,
    ...sources,
  ]);
  const [authority, provider] = [newAuthority("kafka-authority"), await startIdentityProvider()];
  const cloud = { name: "CLOUD", protocol: "SASL_SSL", host: "localhost", port: await freePort() };
  const mutual = {
    name: "MUTUAL",
    protocol: "SSL",
    host: HAS_IPV6 ? "[::1]" : "127.0.0.1",
    port: await freePort(),
  };
  const stack = await startStack({
    dir: scratch(),
    ports: "free",
    sasl: SCRAM,
    redisPassword: REDIS_PASSWORD,
    kafkaListeners: [cloud, mutual],
    kafkaPlugins: classes,
    kafkaJavaOptions: [`-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=${provider.keysUrl}`],
    kafkaProperties: brokerProperties({ authority, provider }),
  });
  const [cloudLedger, mutualLedger] = [cloud, mutual].map(({ host, port }) => `kafkas://${host}:${port}`);
  const runClient = (verb, ...words) =>
    run(java, [...classPath, "Client", verb, stack.ledger.split("/")[2], ...words]);
  Object.assign(world, { stack, authority, provider, cloudLedger, mutualLedger, runClient });
  // The tests have Redis servers of their own, so no lock keeps their first registrations apart.
  await created(plain("first"));
});
afterAll(() => world.stack?.stop());

export function plain(prefix, more = {}) {
  const { ledger, redis, registry } = world.stack;
  return { ledger: `${ledger}/${prefix}`, redis, registry, partitions: 1, ...more };
}

/** Over TLS, to the listener for PLAIN and OAUTHBEARER. */
export const cloud = (prefix, more) =>
  plain(prefix, { ledger: `${world.cloudLedger}/${prefix}`, kafkaCa: world.authority.file, ...more });

export const asUser = (user, prefix, more) =>
  cloud(prefix, { kafkaSasl: `plain:${user}:${user}-s3cret`, ...more });

export async function created(where) {
  await (await openLedger(where)).close();
  return where;
}

export const withKafkaAdmin = (work) => connected(kafkaClient(world.stack).admin(), work);

/** Each grant is `["TOPIC" or "GROUP", name, operation]`. */
export function grant(user, grants) {
  const acl = grants.map(([type, resourceName, operation]) => ({
    resourceType: kafkajs.AclResourceTypes[type],
    resourceName,
    resourcePatternType: kafkajs.ResourcePatternTypes.LITERAL,
    principal: `User:${user}`,
    host: "*",
    operation: kafkajs.AclOperationTypes[operation.replace(/\B[A-Z]/, "_$&").toUpperCase()],
    permissionType: kafkajs.AclPermissionTypes.ALLOW,
  }));
  return withKafkaAdmin((admin) => admin.createAcls({ acl }));
}
