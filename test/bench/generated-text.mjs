// Text for the benchmarks where ../shared/data is absent. Every process generates the same.

export const NOT_COMPARABLE =
  "../shared/data is absent, so the text is generated. The figures are not comparable with the documented ones.";

/** The transcripts' messages in characters, at every twentieth of their range. A few longer ones are left out. */
const LENGTHS = [
  1, 45, 45, 76, 91, 111, 128, 151, 186, 232, 306, 396, 491, 623, 842, 1084, 1337, 1754, 2544, 4050, 12_000,
];
const MESSAGES = 1932;
const VOCABULARY = 5000;

/** Park and Miller's generator, with a fixed seed. It gives numbers between 0 and 1. */
function seededRandom() {
  let state = 20_260_101;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

/** Sentences of 12 to 36 made-up words, of which the short ones come more often, as Zipf's law has it. */
function sentenceMaker(random) {
  const pick = (letters) => letters[Math.floor(random() * letters.length)];
  const syllable = () => pick("bcdfghklmnprstvw") + pick("aeiou");
  const words = Array.from({ length: VOCABULARY }, (_, rank) =>
    Array.from({ length: `${rank}`.length }, syllable).join(""),
  );
  const word = () => words[Math.floor(VOCABULARY ** random()) - 1];
  return () => {
    const text = Array.from({ length: 12 + Math.floor(random() * 25) }, word).join(" ");
    return `${text[0].toUpperCase()}${text.slice(1)}.`;
  };
}

export const generatedSentences = (count) => Array.from({ length: count }, sentenceMaker(seededRandom()));

/** As many messages as the SWE-bench transcripts have, and of like lengths. */
export function generatedMessages() {
  const random = seededRandom();
  const sentence = sentenceMaker(random);
  return Array.from({ length: MESSAGES }, () => {
    const band = Math.floor(random() * (LENGTHS.length - 1));
    const length = Math.round(LENGTHS[band] + random() * (LENGTHS[band + 1] - LENGTHS[band]));
    let text = "";
    while (text.length < length) text += `${sentence()}\n`;
    return text.slice(0, length);
  });
}
