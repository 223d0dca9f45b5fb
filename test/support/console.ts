// The services in this process, and the console's JSON.
import { serve } from "../../services/runtime/serve.js";
import { SILENT } from "../../services/storage/logger.js";

export async function serveHere(where, services = ["projector", "auditor", "gateway"], settings = {}) {
  const stopping = new AbortController();
  let stopped;
  const port = await new Promise((onStarted, reject) => {
    const serving = { services, logger: SILENT, signal: stopping.signal, onStarted };
    stopped = serve({ ...serving, settings: { ...where, port: 0, ...settings } }).catch(reject);
  });
  const url = `http://127.0.0.1:${port}`;
  return {
    url,
    port,
    stop() {
      stopping.abort();
      return stopped;
    },
    async ask(topic, query = {}, token = undefined) {
      const headers = token ? { authorization: `Bearer ${token}` } : {};
      const response = await fetch(`${url}/console/api/${topic}?${new URLSearchParams(query)}`, { headers });
      return { http: response.status, ...(await response.json()) };
    },
  };
}
