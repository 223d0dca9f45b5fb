// Bundles the pages into dist/console, from where the gateway serves them.
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

await build({
  absWorkingDir: fileURLToPath(new URL(".", import.meta.url)),
  entryPoints: { main: "main.tsx", icon: "icon.svg" },
  loader: { ".svg": "copy" },
  outdir: "../../dist/console",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  logLevel: "warning",
});
