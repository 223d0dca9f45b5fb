import { defineConfig } from "vitest/config";

// A broker that lives for minutes never earns back the CPU time of Java's optimising compiler.
process.env.JAVA_TOOL_OPTIONS ??= "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";

export default defineConfig({
  test: {
    // The default is one worker on two cores, and these tests spend much of their time waiting.
    maxWorkers: 2,
    // Loading the product and the agent SDKs anew for each file took a tenth of the time.
    isolate: false,
    setupFiles: "test/support/each-file.ts",
    // The default of one second is too short for a loaded machine, and only a failing test waits it out.
    expect: { poll: { timeout: 20_000 } },
    projects: [
      {
        extends: true,
        test: { name: "unit", include: ["test/unit/**/*.test.ts"], testTimeout: 60_000, hookTimeout: 60_000 },
      },
      {
        extends: true,
        test: {
          name: "integration",
          include: ["test/integration/**/*.test.ts"],
          globalSetup: "test/support/servers.ts",
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
      {
        extends: true,
        test: {
          name: "claude-code",
          include: ["test/claude-code/**/*.test.ts"],
          testTimeout: 300_000,
          hookTimeout: 300_000,
        },
      },
      {
        extends: true,
        test: {
          name: "package",
          include: ["test/package/**/*.test.ts"],
          testTimeout: 300_000,
          hookTimeout: 600_000,
        },
      },
      {
        extends: true,
        test: { name: "docs", include: ["test/docs/**/*.test.ts"], testTimeout: 300_000, maxConcurrency: 3 },
      },
      {
        extends: true,
        test: {
          name: "upgrade",
          include: ["test/upgrade/**/*.test.ts"],
          globalSetup: ["test/support/servers.ts", "test/upgrade/build-release-1.ts"],
          testTimeout: 300_000,
          hookTimeout: 300_000,
        },
      },
      {
        extends: true,
        test: {
          name: "faults",
          include: ["test/faults/**/*.test.ts"],
          fileParallelism: false,
          testTimeout: 300_000,
          hookTimeout: 300_000,
        },
      },
    ],
  },
});
