export { StackError } from "./errors.js";
export { type S3, startS3 } from "./s3.js";
export { startStack, stopStack } from "./stack.js";
export { type KafkaRuntime, kafkaRuntime } from "./toolchain.js";
export type { Credentials, Server, Stack, StackOptions, StackUrls } from "./types.js";
