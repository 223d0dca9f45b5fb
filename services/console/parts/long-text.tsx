// Text in the flow of the page, never in a box that scrolls. What is very long is folded until it is wanted.
import { type ComponentChild, createContext } from "preact";
import { useContext } from "preact/hooks";
import { plural, visible } from "../format.js";
import { useKept } from "../place.js";

const FOLDS = {
  code: { lines: 14, characters: 1600 },
  prose: { lines: 80, characters: 8000 },
  document: { lines: 60, characters: 8000 },
};
const MOST_MARKS = 500;

/** The words of a search, in lower case. They are marked, and a text that holds one is not folded. */
export const Sought = createContext<string[]>([]);

function marked(text: string, words: string[]): ComponentChild {
  if (words.length === 0) return text;
  const any = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
  const pieces = text.split(new RegExp(`(${any})`, "i"));
  const first = pieces.splice(0, 2 * MOST_MARKS);
  return [...first.map((it, at) => (at % 2 ? <mark key={at}>{it}</mark> : it)), pieces.join("")];
}

interface Props {
  /** Tells it from the page's other texts. */
  name: string;
  text: string;
  kind?: keyof typeof FOLDS;
}

export function LongText({ name, text, kind = "code" }: Props) {
  const words = useContext(Sought);
  const [isOpen, setOpen] = useKept(`text ${name}`, false);
  const { lines, characters } = FOLDS[kind];
  const start = text.slice(0, characters).split("\n", lines).join("\n");
  const hasMatch = words.some((word) =>
    text.toLowerCase().includes(word, Math.max(0, start.length - word.length)),
  );
  // A button to show a few more words would take more room than they do.
  const canFold = text.length - start.length > 200 && !hasMatch;
  const count = text.split("\n").length;
  return (
    <div class="text">
      <pre class={kind}>{marked(visible(canFold && !isOpen ? `${start}…` : text), words)}</pre>
      {canFold && (
        <button type="button" class="more" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen
            ? "Fold"
            : `Show all ${count > lines ? plural(count, "line") : plural(text.length, "character")}`}
        </button>
      )}
    </div>
  );
}
