// A narrow finding that became a general one.
import { quote } from "../../../ledger/names.js";
import { asPhrase, asRewrite, inBrackets } from "../edits.js";
import { fieldOf, isStatement, type Passage } from "../evidence.js";
import { isAmount } from "../support.js";
import { strengthOf } from "../text/strength.js";
import type { Term } from "../text/terms.js";
import { anyOf } from "../text/tokens.js";
import { isLight } from "../text/vocabulary.js";
import {
  type Case,
  excerpt,
  isRestated,
  nameOf,
  type Raised,
  type Restoring,
  retold,
  shareHeld,
  shareRepeated,
  shown,
} from "./rule.js";

const UNIVERSAL =
  anyOf(`(?<!\\b(?:not|at|after|above|of|in(?= all[.,;])) )(?:all|every)(?![- ](?:time|but|cause|day|night|morning|evening|week|month|year|\\d|the way)),
  (?<!not )(?:always|every(?:one|body|where)), any(?:one|body|where), ^any, wh(?:at|er|o)ever, universal(?:ly)?, worldwide, globally, in general, across the board, invariably, without exception`);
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

/** A draft may set the scene once, and then report what happened there. A general claim needs its scope beside it. */
function losesScope(matter: Case, passage: Passage): boolean {
  const { claim, support } = matter;
  const scope = fieldOf(passage.of, "scope");
  // A date limits less than a place or a group does.
  const telling = scope
    .flatMap(({ terms }) => terms)
    .filter(({ key, quantity }) => !isLight(key) && !quantity);
  if (telling.length === 0 || ALSO_UNIVERSAL.exec(scope[0]?.text ?? "")?.index === 0) return false;
  const isGeneral =
    strengthOf(passage.text).isPast &&
    !strengthOf(claim.phrase.text).isPast &&
    !claim.phrase.terms.some(isAmount);
  if (
    !isStatement(passage) ||
    shareRepeated(matter, passage) < 0.25 ||
    (!isGeneral && claim.shareSaid(telling) >= 0.3)
  )
    return false;
  // Words that the claim has too may be its subject, and not its limit.
  const isLimit = ({ key }: Term): boolean => !passage.keys.has(key) && !isLight(key);
  const isKept = ({ key }: Term): boolean => claim.nearby.some(({ keys }) => keys.has(key));
  const isGiven = scope.some((it) =>
    [...(support.held.get(it) ?? []), ...it.terms.filter(isKept)].some(isLimit),
  );
  return !isGiven && telling.filter(isKept).length < telling.length / 2;
}

export function* generalised(matter: Case): Generator<Raised> {
  const { text, terms } = matter.claim.phrase;
  const raise = (message: string, edit?: Restoring): Raised => ({
    edit,
    code: "scope-inflation",
    message: `narrow to general: ${message}`,
  });
  for (const passage of retold(matter)) {
    if (shareHeld(matter, passage) < 0.4 && passage === matter.support.cover[0]) continue;
    const { of } = passage;
    const { scope } = of.finding;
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
      yield raise(
        `it says ${quote(universal)}, which goes beyond ${shown(passage)}${restore}`,
        asRewrite(matter, passage),
      );
    else if (
      partial &&
      !QUALIFIED.test(text) &&
      (MOST.test(text) || (!isCounted && isRestated(matter, passage)))
    )
      yield raise(`restore ${quote(partial)} from ${shown(passage)}`, asRewrite(matter, passage));
    else if (
      setting &&
      !matter.claim.nearby.some((it) => IN_SETTING.test(it.text) || it.text.includes(setting))
    )
      yield raise(`restore ${quote(setting)} from ${shown(passage)}`, asPhrase(of, setting));
    else if (population)
      yield raise(`restore ${quote(population)} from ${shown(passage)}`, asPhrase(of, population));
    else if (losesScope(matter, passage))
      yield raise(`restore the scope of ${nameOf(of)}, ${excerpt(scope ?? "")}`, inBrackets(of, scope ?? ""));
  }
}
