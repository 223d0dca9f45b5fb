import { z } from "zod";
import { jsonObject } from "../../ledger/fields.js";
import { eventsIn, withIdAndSalt } from "../bodies.js";
import { route } from "../route.js";
import { batch } from "../schemas.js";

export const previewRoutes = [
  route({
    id: "previewEvents",
    method: "POST",
    path: "/v1/preview",
    keepsToRuns: true,
    summary: "A batch as it would be logged, for a writer that must sign what is masked. It logs nothing",
    roles: ["produce", "receive"],
    events: batch,
    answer: z.looseObject({ events: z.array(jsonObject) }),
    handle: async (call) => ({ events: eventsIn(call, withIdAndSalt).map(({ event }) => event) }),
  }),
];
