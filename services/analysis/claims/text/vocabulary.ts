// What the check knows of English words.
import { LRUCache } from "lru-cache";
import { stem } from "porter2";
import { countOf, lemmaOf } from "./grammar.js";
import { listed, setOf } from "./tokens.js";

export const FUNCTION_WORDS =
  setOf(`a an the and or but so yet if then than that this these those there here it its
  he him his she her hers they them their theirs we us our ours you your i me my who whom whose which what when where
  why how is are was were be been being am do does did done has have had having will would shall should can could may
  might must of in on at to for from by with as into onto upon about around over under between among amongst through
  throughout during across per via within toward towards up down out off also too very just even still such some any
  each both either other another one ones own itself himself herself themselves however moreover furthermore
  additionally meanwhile therefore thus hence although though while whereas whilst because since until whether
  indeed notably importantly interestingly overall respectively etc eg ie vs versus approximately roughly nearly
  almost including include includes included according along well namely s et al mr mrs dr prof inc ltd corp llc plc`);

/** Words that frame a statement, and that a faithful writer adds or drops at will. */
const LIGHT_WORDS = `show say study people make use get give take go come become see know think include involve
  occur happen refer type kind form way thing part example instance case fact result outcome finding evidence data
  researcher scientist team work new important key main significant substantial notable various several many much
  more most certain particular specific typically usually generally often commonly mainly mostly currently now later
  also able capable consider describe note argue claim serve remain continue locate base name entire time number
  amount level rate factor area process approach like following after once same really actually simply clearly
  recent publish journal confirm add put bring`;

export const NEGATIONS = setOf("not no never none neither nor cannot without nobody nothing");

/** Words that a writer swaps freely. Each line counts as its first word. */
const SYNONYMS = `
  increase rise grow growth climb gain raise boost jump surge higher greater elevate heighten
  decrease fall drop decline reduce reduction cut lower shrink dip lessen diminish fewer less
  improve better enhance
  worsen worse deteriorate degrade
  show demonstrate reveal find indicate observe discover suggest
  say state report announce tell
  associate link correlate relate tie connect relationship
  cause induce trigger
  study trial research experiment survey paper analysis
  people person individual participant respondent subject
  child kid
  woman female
  man male
  doctor physician clinician
  drug medication medicine
  company firm business corporation
  customer client
  employee worker staff
  revenue sale turnover
  cost price expense spend
  buy purchase acquire acquisition
  begin start launch commence
  end finish conclude complete
  make create produce build construct develop
  establish founded founder
  use utilise utilize employ
  need require
  help assist aid
  get obtain receive
  give provide offer
  win winner victory
  lose loss
  die dead death mortality dying
  born birth
  write author
  large big huge major vast
  small little tiny minor
  fast quick rapid speed faster quicker
  slow slower
  error fault bug defect
  fail failure
  outage downtime
  fix repair resolve
  remove delete eliminate
  keep retain maintain
  choose select pick
  film movie
  annual yearly annually
  average mean
  main primary principal chief
  entire whole total
  name call
  locate situate
  leave depart departure
  think believe
  marry marriage wed
  usa america american
  uk britain british`;

const OPPOSITES = `increase/decrease more/decrease improve/worsen before/after earlier/later above/below fast/slow
  large/small larger/smaller longer/shorter high/low highest/lowest most/least best/worst win/lose profit/lose
  pass/fail succeed/fail success/fail accept/reject approve/reject allow/forbid allow/deny enable/disable
  positive/negative strong/weak stronger/weaker safe/dangerous true/false present/absent buy/sell import/export
  maximum/minimum majority/minority cheaper/costlier older/younger north/south east/west support/oppose
  cause/prevent benefit/harm add/remove common/rare always/rarely confirm/refute`;

/** Words of one kind, of which none can stand for another. */
const CONTRASTS = `revenue/profit/cost/margin/debt man/woman/child/infant/teenager adult/child/infant/teenager
  patient/child/doctor/nurse people/mouse/rat average/median hourly/daily/weekly/monthly/quarterly/annual
  latency/throughput/memory precision/recall gross/net relative/absolute urban/rural public/private
  staging/production read/write upload/download customer/employee/supplier mild/moderate/severe`;

const canonical = new Map(
  SYNONYMS.trim()
    .split("\n")
    .flatMap((line) => listed(line).map((word, _, [first = ""]) => [stem(word), stem(first)] as const)),
);

const keys = new LRUCache<string, string>({ max: 50_000, memoMethod: keyFor });

/** The same for the forms of a word, its British and American spellings, and its common synonyms. */
export const keyOf = (plain: string): string => keys.memo(plain);

function keyFor(plain: string): string {
  const lemma = lemmaOf(plain);
  const american = lemma
    .replace(/(?<=\w{3})is(?=e[sdr]?$|ing$|ations?$)/, "iz")
    .replace(/(?<=\w{3})our(?=s?$|ed$|ite|al$)/, "or")
    .replace(/(?<=\w{2}t)re(?=s?$)/, "er");
  const own = stem(american).replace(/(?<=\w{4}a)n$|(?<=\w{5})(?:ist|or|er|ar)$/, "");
  return canonical.get(stem(lemma)) ?? canonical.get(stem(plain)) ?? own;
}

/** Each two words of each group, in both orders. */
function pairsIn(groups: string): (key: string, other: string) => boolean {
  const pairs = new Set(
    listed(groups).flatMap((group) => {
      const keys = group.split("/").map(keyOf);
      return keys.flatMap((key) => keys.filter((other) => other !== key).map((other) => `${key} ${other}`));
    }),
  );
  return (key, other) => pairs.has(`${key} ${other}`);
}

export const areOpposites = pairsIn(OPPOSITES);
export const areContrasted = pairsIn(CONTRASTS);

const light = new Set(listed(LIGHT_WORDS).map(keyOf));
export const isLight = (key: string): boolean => light.has(key);

/** How much a word says: from 0.1 for the commonest to 1 for an unknown one. */
export function weightOf(plain: string): number {
  const rarity = Math.max(0.1, 1 - Math.log10(1 + Math.abs(countOf(plain))) / 6);
  return isLight(keyOf(plain)) ? rarity / 3 : rarity;
}

/** Whether a capital at the start of a sentence may be there for that reason alone. */
export function isCommonWord(plain: string): boolean {
  const count = countOf(plain);
  return count > 0 || count < -20_000 || (count === 0 && countOf(plain.replace(/(?:s|ed|ing|ly)$/, "")) > 0);
}
