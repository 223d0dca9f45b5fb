import { StackError } from "./errors.js";
import { exchange } from "./exchange.js";

export interface RedisEndpoint {
  readonly port: number;
  readonly password: string | undefined;
}

/** Runs one command and returns the raw replies, which is enough to look for a field in them. */
export async function redisCommand(
  { port, password }: RedisEndpoint,
  ...words: (string | number)[]
): Promise<string> {
  const login = password === undefined ? [] : [["AUTH", password]];
  // QUIT makes the server hang up after the reply, so nothing has to parse it to find its end.
  const request = [...login, words.map(String), ["QUIT"]].map(encode).join("");
  const reply = (await exchange(port, request)).toString();
  const refusal = /^-(.*)/m.exec(reply)?.[1];
  if (refusal !== undefined) throw new StackError(`Redis on port ${String(port)} answered: ${refusal}`);
  return reply;
}

function encode(words: readonly string[]): string {
  const items = words.map((word) => `$${String(Buffer.byteLength(word))}\r\n${word}\r\n`);
  return `*${String(words.length)}\r\n${items.join("")}`;
}
