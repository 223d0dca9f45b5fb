// Runs before each test file. Files share their worker's modules, so a hook in one of those would serve only the first.
import { afterAll, afterEach } from "vitest";
import { closeProxies, expectNoProblem } from "./checked-gateway.js";
import { cleanUp, scratch } from "./cli.js";

// A gateway on Kafka keeps its index there, which is otherwise in the checkout.
process.env.HANDOFF_HOME = scratch();

afterAll(cleanUp);
afterAll(closeProxies);
afterEach(expectNoProblem);
