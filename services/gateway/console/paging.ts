import { PAGE_SIZE, type Page } from "../../console/answers.js";

export function pageOf<Row>(all: readonly Row[], wanted: number): Page<Row> {
  const page = Math.max(1, Math.min(wanted, Math.ceil(all.length / PAGE_SIZE)));
  return { rows: all.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE), total: all.length, page };
}
