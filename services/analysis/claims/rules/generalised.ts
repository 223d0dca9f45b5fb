// A narrow finding that became a general one.
import { quote } from "../../../ledger/names.js";
import { fieldOf, type Indexed, type Passage } from "../evidence.js";
import { anyOf } from "../text/tokens.js";
import { isLight } from "../text/vocabulary.js";
import {
  type Case,
  excerpt,
  isRestated,
  nameOf,
  type Raised,
  retold,
  shareHeld,
  shareRepeated,
  shown,
} from "./rule.js";

const UNIVERSAL =
  anyOf(`(?<!\\b(?:not|at|after|above|of) )(?:all|every)(?![- ](?:time|but|cause|day|night|morning|evening|week|month|year|\\d|the way)),
  (?<!not )(?:always|every(?:one|body|where)), any(?:one|body|where), universal(?:ly)?, worldwide, globally, in general, across the board, invariably, without exception`);
const ALSO_UNIVERSAL = anyOf(
  "(?<!not )(?:all|every\\w*|always), each, any\\w*, universal\\w*, world\\w*, global\\w*, entire, whole, both, none, 100 ?%, throughout, in general, across the board, invariably, without exception",
);
const PARTIAL = anyOf(
  "some(?! \\d), a few, a (?:minority|subset|handful) of, sometimes, occasionally, in certain",
);
const MOST = anyOf("most(?= of| \\w+s\\b), the majority, usually");
const QUALIFIED = anyOf(
  "some\\w*, few, minority, subset, handful, several, certain, occasional\\w*, part(?:ly)?, number of, may, might, can, could, at times, not all",
);
/** Settings from which a result does not carry over by itself. */
const SETTING = new RegExp(
  String.raw`\b(?:in|on|among|from|using) (?:(?:an?|the|one|our|this) )?(?:[\w-]{1,20} ){0,2}?${
    anyOf(`mice, rats, (?:mouse|rat|animal) models?, rodents, monkeys, zebrafish, animals, vitro, cell (?:cultures?|lines?), simulations?,
      pilot, staging, sandbox, laboratory (?:tests?|settings?|conditions), controlled (?:settings?|conditions), synthetic \\w+`)
      .source
  }|\b(?:in|on|at|from) (?:one|a single) (?!of|in|day|year|week|month|hour|minute|point|time)[a-z]+`,
  "i",
);
const IN_SETTING = anyOf(
  "mice, mouse, rats?, rodents?, animals?, vitro, lab, laboratory, simulat\\w+, pilot, staging, one, single",
);

const POPULATION =
  /\b(?:among|in|for) (?:[\w-]{1,20} ){0,3}?(?:adults|children|infants|teenagers|adolescents|women|men|patients|smokers|students|users|customers|accounts)\b(?: (?:over|under|aged|with|who|on) [^,.;]{1,40})?/i;

/** Those of whom a passage speaks, if a sentence that otherwise repeats it leaves them out. */
function lostPopulation(matter: Case, passage: Passage): string | undefined {
  const population = POPULATION.exec(passage.text)?.[0];
  if (!population || shareHeld(matter, passage) < 0.8 || shareRepeated(matter, passage) < 0.4)
    return undefined;
  const { terms } = matter.evidence.reader.read(population);
  const isKept = terms.some(({ key }) => matter.claim.nearby.some(({ keys }) => keys.has(key)));
  return terms.length < 2 || isKept || POPULATION.test(matter.claim.phrase.text) ? undefined : population;
}

function losesScope({ claim }: Case, indexed: Indexed): boolean {
  const scope = fieldOf(indexed, "scope").flatMap(({ terms }) => terms);
  const stated = fieldOf(indexed, "claim");
  const telling = scope.filter(({ key }) => !isLight(key));
  // Words that the claim has too may be its subject, and not its limit.
  const limits = telling.filter(({ key }) => !stated.some(({ keys }) => keys.has(key)));
  const isKept = ({ key }: { key: string }): boolean => claim.nearby.some(({ keys }) => keys.has(key));
  if (telling.length === 0 || ALSO_UNIVERSAL.exec(indexed.finding.scope ?? "")?.index === 0) return false;
  return !limits.some(isKept) && telling.filter(isKept).length < telling.length / 2;
}

export function* generalised(matter: Case): Generator<Raised> {
  const { text, terms } = matter.claim.phrase;
  const raise = (message: string): Raised => ({
    code: "scope-inflation",
    message: `narrow to general: ${message}`,
  });
  for (const passage of retold(matter)) {
    if (shareHeld(matter, passage) < 0.4 && passage === matter.support.cover[0]) continue;
    const { scope } = passage.of.finding;
    const restore = scope ? `; restore its scope, ${excerpt(scope)}` : "";
    const universal = UNIVERSAL.exec(text)?.[0];
    const partial = PARTIAL.exec(passage.text)?.[0];
    const setting = SETTING.exec(passage.text)?.[0];
    const population = lostPopulation(matter, passage);
    const isCounted = terms.some(({ quantity }) => quantity);
    if (
      universal &&
      !matter.support.findings.some((it) => it.passages.some((own) => ALSO_UNIVERSAL.test(own.text)))
    )
      yield raise(`it says ${quote(universal)}, which goes beyond ${shown(passage)}${restore}`);
    else if (
      partial &&
      !QUALIFIED.test(text) &&
      (MOST.test(text) || (!isCounted && isRestated(matter, passage)))
    )
      yield raise(`restore ${quote(partial)} from ${shown(passage)}`);
    else if (
      setting &&
      !matter.claim.nearby.some((it) => IN_SETTING.test(it.text) || it.text.includes(setting))
    )
      yield raise(`restore ${quote(setting)} from ${shown(passage)}`);
    else if (population) yield raise(`restore ${quote(population)} from ${shown(passage)}`);
    else if (losesScope(matter, passage.of))
      yield raise(`restore the scope of ${nameOf(passage.of)}, ${excerpt(scope ?? "")}`);
  }
}
