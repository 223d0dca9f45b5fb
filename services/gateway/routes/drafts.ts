import type { Route } from "../route.js";

export const draftRoutes: Route[] = [];
