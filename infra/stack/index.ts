export { StackError } from "./errors.js";
export { startStack, stopStack } from "./stack.js";
export { kafkaRuntime, type KafkaRuntime } from "./toolchain.js";
export type { Credentials, Server, Stack, StackOptions, StackUrls } from "./types.js";
