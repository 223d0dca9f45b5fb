import { setFlagsFromString } from "node:v8";
import { pino } from "pino";
import { LedgerError } from "../../ledger/errors.js";
import { type Service, type Serving, serve } from "../../runtime/serve.js";
import { badSetting, setting } from "../../runtime/settings.js";
import { EXIT, print, stopSignal } from "../output.js";

/** The address is the command's result and not a log line, so no log level hides it. */
const printAddress: Serving["onStarted"] = async (_port, gatewayUrl) => {
  if (gatewayUrl) await print(`Gateway: ${gatewayUrl}\nConsole: ${gatewayUrl}/console/`);
};

export function serveCommand(services: Service[]) {
  return async (settings: Serving["settings"] & { logLevel?: string }): Promise<void> => {
    // V8 lets garbage grow to several times what is live, which would make --memory-mb mean little.
    setFlagsFromString("--heap-growing-percent=40");
    const level = setting(settings, "logLevel") ?? "info";
    if (!(level in pino.levels.values) && level !== "silent")
      throw badSetting("logLevel", "must be error, warn or info");
    const logger = pino(
      { level, timestamp: pino.stdTimeFunctions.isoTime },
      pino.destination({ dest: 2, sync: true }),
    );
    try {
      await serve({ services, settings, logger, signal: stopSignal(), onStarted: printAddress });
    } catch (error) {
      if (!(error instanceof LedgerError)) throw error;
      logger.fatal({ code: error.code }, error.message);
      process.exitCode = EXIT.couldNotRun;
    }
  };
}
