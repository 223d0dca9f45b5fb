import { PAGE_SIZE, type Page } from "../../console/answers.js";

export function pageOf<Row>(all: readonly Row[], wanted: number): Page<Row> {
  const page = Math.max(1, Math.min(wanted, Math.ceil(all.length / PAGE_SIZE)));
  return { rows: all.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE), total: all.length, page };
}

/** Whether a lower-case text holds every word of a search. */
export function searchFor(search: string): (text: string) => boolean {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => text.includes(word));
}
