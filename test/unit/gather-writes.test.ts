import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { gatherWrites } from "../../services/io/gather-writes.js";

async function socketPair() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const socket = connect(server.address().port, "127.0.0.1");
  const [[peer]] = await Promise.all([once(server, "connection"), once(socket, "connect")]);
  onTestFinished(() => void server.close());
  return { socket: gatherWrites(socket), received: async () => (await peer.toArray()).join("") };
}

test("small writes wait for the end of the turn, and a large one takes them along at once", async () => {
  const { socket, received } = await socketPair();
  socket.write("a");
  socket.write("b");
  expect(socket.writableLength).toBe(2);
  await nextTurn();
  expect(socket.writableLength).toBe(0);
  const large = "x".repeat(20_000);
  socket.write("c");
  socket.write(large);
  expect(socket.writableCorked).toBe(0);
  socket.write("d");
  socket.end();
  expect(await received()).toBe(`abc${large}d`);
});
