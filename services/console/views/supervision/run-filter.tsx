import { withQuery } from "../../address.js";
import { Icon } from "../../parts/icon.js";

export function RunFilter({ run }: { run: string | undefined }) {
  if (run === undefined) return null;
  return (
    <a class="badge info" title="Show every run's" href={withQuery({ run: undefined, page: undefined })}>
      <bdi class="clipped">{run}</bdi>
      <Icon name="bad" />
    </a>
  );
}
