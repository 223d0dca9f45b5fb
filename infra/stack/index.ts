export { StackError } from "./errors.js";
export { startStack, stopStack } from "./stack.js";
export { type KafkaRuntime, kafkaRuntime } from "./toolchain.js";
export type { Credentials, Server, Stack, StackOptions, StackUrls } from "./types.js";
