// The examples are those of RFC 8785: sections 3.2.2 to 3.2.4, and appendix B.
import fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalJson } from "../../services/ledger/format/canonical.js";
import { jsonBytes } from "../../services/ledger/format/json-bytes.js";

test("primitives", () => {
  const input = String.raw`{
    "numbers": [333333333.33333329, 1E30, 4.50, 2e-3, 0.000000000000000000000000001],
    "string": "\u20ac$\u000F\u000aA'\u0042\u0022\u005c\\\"\/",
    "literals": [null, true, false]
  }`;
  expect(canonicalJson(JSON.parse(input))).toBe(
    String.raw`{"literals":[null,true,false],"numbers":[333333333.3333333,1e+30,4.5,0.002,1e-27],"string":"€$\u000f\nA'B\"\\\\\"/"}`,
  );
});

test("keys sort by UTF-16 code unit", () => {
  const value = { "\u20ac": 5, "\r": 1, "\ufb33": 7, 1: 2, "\ud83d\ude00": 6, "\u0080": 3, "\u00f6": 4 };
  expect(
    canonicalJson(value)
      .match(/(?<=:)\d/g)
      .join(""),
  ).toBe("1234567");
});

test.each([
  ["0000000000000000", "0"],
  ["8000000000000000", "0"],
  ["0000000000000001", "5e-324"],
  ["ffefffffffffffff", "-1.7976931348623157e+308"],
  ["4340000000000000", "9007199254740992"],
  ["4430000000000000", "295147905179352830000"],
  ["44b52d02c7e14af5", "9.999999999999997e+22"],
  ["44b52d02c7e14af6", "1e+23"],
  ["444b1ae4d6e2ef4f", "999999999999999900000"],
  ["444b1ae4d6e2ef50", "1e+21"],
  ["3eb0c6f7a0b5ed8c", "9.999999999999997e-7"],
  ["3eb0c6f7a0b5ed8d", "0.000001"],
  ["43143ff3c1cb0959", "1424953923781206.2"],
])("the double %s is %s", (bits, text) => {
  expect(canonicalJson(Buffer.from(bits, "hex").readDoubleBE())).toBe(text);
});

test("nested keys sort as text, and lists keep their order", () => {
  expect(canonicalJson([{ 9: [], 10: {}, gone: undefined }, "", 0])).toBe('[{"10":{},"9":[]},"",0]');
});

test("the bytes are those of JSON.stringify, for text of any kind and length", () => {
  const unit = fc.oneof(
    fc.constantFrom(...'ab !#[]"\\\n\0\x1f\x7f\x80¢Ü€😀', "\ud83d", "plain words"),
    fc.string({ unit: "binary", maxLength: 1 }),
  );
  const text = fc
    .tuple(fc.string({ unit, maxLength: 60, size: "max" }), fc.constantFrom(1, 1, 1, 300))
    .map(([piece, times]) => piece.repeat(times));
  fc.assert(
    fc.property(fc.jsonValue(), text, (value, words) => {
      const whole = { value, words, wellFormed: [words.toWellFormed()] };
      expect(jsonBytes(whole, "as-given").toString()).toBe(JSON.stringify(whole));
    }),
    { seed: 1, numRuns: 500 },
  );
});
