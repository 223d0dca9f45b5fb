// Claude Code's tool calls in the ledger's terms: the action that one asks for, and the artifact that it leaves.
import { lstatSync, readlinkSync, realpathSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { pathToFileURL } from "node:url";
import type { Fields } from "../client/fields.js";
import { sha256Hex } from "../ledger/format/canonical.js";
import { asName, asText } from "../message-formats/json.js";
import { HOOK_ID, shortDigest, type ToolCall } from "./call.js";

const WRITERS = ["Write", "Edit", "MultiEdit", "NotebookEdit"];
const READERS = ["Read", "Glob", "Grep"];
const PLAIN_COMMAND = /^[\w.@:+=,/ -]+$/;
const PLAIN_WORD = /^\w[\w.@:+-]*$/;

const pathIn = ({ input }: ToolCall): string => asText(input.file_path ?? input.notebook_path ?? input.path);

/** A link must not carry a granted name to another place. The file itself may not exist yet. */
function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT" || dirname(path) === path) throw error;
    const folder = realPath(dirname(path));
    const isLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
    return isLink ? realPath(resolve(folder, readlinkSync(path))) : join(folder, basename(path));
  }
}

/** Relative inside the project, and absolute outside it. */
function fileResource(path: string, project: string): string {
  const real = realPath(path);
  const inside = relative(realPath(project), real);
  return (inside.split(sep)[0] === ".." ? real : inside || ".").replaceAll(sep, "/");
}

/** `git push origin` is `git/push`. What a shell would expand or chain could do anything, and is `script`. */
function commandResource(command: string): string {
  const [program = "", first = ""] = command.trim().split(/ +/);
  if (!PLAIN_COMMAND.test(command.trim()) || !PLAIN_WORD.test(program)) return "script";
  return PLAIN_WORD.test(first) ? `${program}/${first}` : program;
}

export function actionOf(
  tool: ToolCall,
  { cwd, project }: { cwd: string; project: string },
): Fields<"action"> {
  const { id: callId, name, input } = tool;
  const common = { id: `${HOOK_ID}action-${shortDigest(callId)}`, callId, arguments: input };
  if (WRITERS.includes(name) || READERS.includes(name)) {
    const action = WRITERS.includes(name) ? "fs/write" : "fs/read";
    return { ...common, action, resource: fileResource(resolve(cwd, pathIn(tool)), project) };
  }
  if (name !== "Bash") return { ...common, action: "tool", resource: name };
  // Its description is the model's prose, which no approval could foresee.
  const command = asText(input.command);
  return { ...common, action: "shell", resource: commandResource(command), arguments: { command } };
}

export async function artifactOf(tool: ToolCall, cwd: string): Promise<Fields<"artifact"> | undefined> {
  if (!WRITERS.includes(tool.name) || !asName(pathIn(tool))) return undefined;
  const path = resolve(cwd, pathIn(tool));
  const content = await readFile(path).catch(() => undefined);
  return {
    id: `${HOOK_ID}artifact-${shortDigest(tool.id)}`,
    uri: pathToFileURL(path).href,
    digest: content && `sha256:${sha256Hex(content)}`,
  };
}
