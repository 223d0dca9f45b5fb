import type { Socket } from "node:net";

/** A write of this size is worth its own system call, and its reader can start on it meanwhile. */
const ENOUGH_BYTES = 16 * 1024;

/**
 * Has the socket send all the small writes of one turn of the event loop together.
 * Each costs a system call and wakes the server, which is more than most requests cost to make.
 */
export function gatherWrites<Stream extends Socket>(socket: Stream): Stream {
  const write = socket.write.bind(socket);
  socket.write = (...given: unknown[]): boolean => {
    if (socket.writableCorked === 0) {
      socket.cork();
      setImmediate(() => socket.uncork());
    }
    const hasRoom = write(...(given as Parameters<typeof write>));
    if (socket.writableLength >= ENOUGH_BYTES) socket.uncork();
    return hasRoom;
  };
  return socket;
}
