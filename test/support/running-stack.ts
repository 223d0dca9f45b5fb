/** The servers of `npm run stack -- up`, if HANDOFF_TEST_STACK says to use them. */
export const RUNNING_STACK = process.env.HANDOFF_TEST_STACK
  ? {
      ledger: "kafka://127.0.0.1:19092",
      redis: "redis://127.0.0.1:16379",
      registry: "http://127.0.0.1:18081/apis/ccompat/v6",
    }
  : undefined;
