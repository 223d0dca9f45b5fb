import { listed } from "./tokens.js";

export interface Unit {
  dimension: string;
  /** To the dimension's base unit. */
  factor: number;
}

const DAY = 86_400;
const TABLE: Record<string, [spellings: string, factor: number][]> = {
  percent: [["% percent pct per_cent", 1]],
  points: [
    ["pp percentage_point percentage_points percent_points", 1],
    ["bp basis_point basis_points", 0.01],
  ],
  times: [["x × times fold -_fold", 1]],
  duration: [
    ["ns nanosecond nanoseconds", 1e-9],
    ["μs microsecond microseconds", 1e-6],
    ["ms millisecond milliseconds", 1e-3],
    ["s sec secs second seconds", 1],
    ["min mins minute minutes", 60],
    ["h hr hrs hour hours", 3600],
    ["day days night nights", DAY],
    ["wk week weeks", 7 * DAY],
    ["month months", 30.4375 * DAY],
    ["yr yrs year years", 365.25 * DAY],
    ["decade decades", 3652.5 * DAY],
    ["centuries", 36_525 * DAY],
  ],
  mass: [
    ["μg mcg microgram micrograms", 1e-6],
    ["mg milligram milligrams", 1e-3],
    ["g gram grams", 1],
    ["kg kilo kilos kilogram kilograms", 1e3],
    ["tonne tonnes ton tons", 1e6],
    ["lb lbs", 453.592],
    ["oz ounce ounces", 28.3495],
  ],
  length: [
    ["nm nanometre nanometres nanometer nanometers", 1e-9],
    ["mm millimetre millimetres millimeter millimeters", 1e-3],
    ["cm centimetre centimetres centimeter centimeters", 0.01],
    ["m metre metres meter meters", 1],
    ["km kilometre kilometres kilometer kilometers", 1e3],
    ["inch inches", 0.0254],
    ["ft foot feet", 0.3048],
    ["mi mile miles", 1609.344],
  ],
  volume: [
    ["ml millilitre millilitres milliliter milliliters", 1e-3],
    ["l litre litres liter liters", 1],
    ["gallon gallons", 3.785],
  ],
  data: [
    ["byte bytes", 1],
    ["kb kilobyte kilobytes", 1e3],
    ["mb megabyte megabytes", 1e6],
    ["gb gigabyte gigabytes", 1e9],
    ["tb terabyte terabytes", 1e12],
    ["kib", 2 ** 10],
    ["mib", 2 ** 20],
    ["gib", 2 ** 30],
  ],
  power: [
    ["watt watts", 1],
    ["kw kilowatt kilowatts", 1e3],
    ["mw megawatt megawatts", 1e6],
    ["gw gigawatt gigawatts", 1e9],
  ],
  energy: [
    ["kwh", 1],
    ["mwh", 1e3],
    ["gwh", 1e6],
    ["twh", 1e9],
  ],
  speed: [
    ["kph km_/_h", 1],
    ["mph miles_per_hour", 1.609344],
  ],
  celsius: [["°_c celsius degrees_celsius degrees_c", 1]],
  fahrenheit: [["°_f fahrenheit degrees_fahrenheit degrees_f", 1]],
  dollar: [
    ["$ usd dollar dollars us_dollars", 1],
    ["cents", 0.01],
  ],
  euro: [["€ eur euro euros", 1]],
  pound: [["£ gbp", 1]],
  yen: [["¥ jpy yen", 1]],
};

/** By spelling. The tokens of a longer one are joined with "_". */
export const UNITS: ReadonlyMap<string, Unit> = new Map(
  Object.entries(TABLE).flatMap(([dimension, rows]) =>
    rows.flatMap(([spellings, factor]) =>
      listed(spellings).map((it) => [it, { dimension, factor }] as const),
    ),
  ),
);

export const CURRENCIES: ReadonlySet<string> = new Set(["dollar", "euro", "pound", "yen"]);
