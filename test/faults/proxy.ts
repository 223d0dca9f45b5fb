// A TCP proxy on loopback that loses requests or replies on demand.
import { once } from "node:events";
import { connect, createServer } from "node:net";

export async function startProxy() {
  const sockets = new Set();
  const proxy = {
    port: 0,
    target: 0,
    /** "requests" or "replies": the next data that way is dropped, and its connection cut. */
    losing: undefined,
    /** The share of data to which that happens. */
    share: 1,
    lost: 0,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
  let credit = 0;
  const relay = (from, to, direction) => {
    sockets.add(from.setNoDelay());
    from.on("error", () => {}).on("close", () => sockets.delete(from) && to.end());
    from.on("data", (data) => {
      if (proxy.losing === direction) credit += proxy.share;
      if (proxy.losing !== direction || credit < 1) return void to.write(data);
      credit -= 1;
      proxy.lost += 1;
      from.destroy();
      to.destroy();
    });
  };
  const server = createServer((client) => {
    const upstream = connect(proxy.target, "127.0.0.1");
    relay(client, upstream, "requests");
    relay(upstream, client, "replies");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  proxy.port = server.address().port;
  return proxy;
}
