import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { checkpointText, parseCheckpoint } from "../../services/ledger/format/checkpoint.js";
import { eventLeaf, unreadableLeaf } from "../../services/ledger/format/leaf.js";
import { leafHash, MerkleTree } from "../../services/ledger/format/merkle.js";
import { Prover, provesConsistency, provesInclusion } from "../../services/ledger/format/merkle-proofs.js";
import { parseNote, signerOf } from "../../services/ledger/format/note.js";
import { hasSharedData, sharedData } from "../support/shared-data.js";

const hex = (base64) => Buffer.from(base64 ?? "", "base64").toString("hex");
const read = (name) => readFileSync(sharedData(`merkle/${name}`), "utf8");
const path = ({ proof }) => (proof ?? []).map(hex);

function proverOver(leaves, isWanted = (_index) => true) {
  const prover = new Prover();
  for (const [index, leaf] of leaves.entries()) prover.append(leaf, isWanted(index));
  return prover;
}

describe.skipIf(!hasSharedData)("the published vectors", () => {
  const entries = [
    "",
    "00",
    "10",
    "2021",
    "3031",
    "40414243",
    "5051525354555657",
    "606162636465666768696a6b6c6d6e6f",
  ];
  const over = (size) =>
    proverOver(entries.slice(0, size).map((entry) => leafHash(Buffer.from(entry, "hex"))));

  test.each([
    [
      "inclusion",
      (it) =>
        provesInclusion(path(it), hex(it.leafHash), it.leafIdx, { size: it.treeSize, root: hex(it.root) }),
      (it) => over(it.treeSize).inclusion(it.leafIdx),
    ],
    [
      "consistency",
      (it) =>
        provesConsistency(
          path(it),
          { size: it.size1, root: hex(it.root1) },
          { size: it.size2, root: hex(it.root2) },
        ),
      (it) => over(it.size2).consistency(it.size1),
    ],
  ])("%s proofs are judged alike, and the valid ones made alike", (kind, judge, make) => {
    const cases = JSON.parse(read(`${kind}.json`));
    expect(cases).toHaveLength(98);
    expect(cases.filter((it) => judge(it) === it.wantErr).map(({ file }) => file)).toEqual([]);
    const happy = cases.filter(({ file }) => file.endsWith("happy-path.json"));
    expect(happy).toHaveLength(5);
    expect(happy.map(make)).toEqual(happy.map(path));
  });

  test("Tessera's checkpoints check, and are written alike", () => {
    const { verifierKey, entries } = JSON.parse(read("tessera-checkpoints/log.json"));
    const tree = new MerkleTree();
    for (let size = 0; size <= 15; size += 1) {
      if (size > 0) tree.append(leafHash(entries[size - 1]));
      const source = read(`tessera-checkpoints/checkpoint.${size}.txt`);
      const note = parseNote(source);
      expect(signerOf(note, [verifierKey])).toBe(verifierKey);
      expect(parseCheckpoint(note.text)).toMatchObject({ size, root: tree.root });
      expect(checkpointText(parseCheckpoint(note.text))).toBe(note.text);
      expect(signerOf(parseNote(source.replace(`\n${size}\n`, "\n99\n")), [verifierKey])).toBeUndefined();
    }
  });
});

test("a prover that wants one leaf alone proves it, at every place in every small tree", () => {
  const leaves = Array.from({ length: 40 }, (_, index) => leafHash(`${index}`));
  const heads = [];
  let tree = new MerkleTree();
  for (const leaf of leaves) {
    tree = new MerkleTree(JSON.parse(JSON.stringify(tree.state)));
    tree.append(leaf);
    const head = { size: tree.size, root: tree.root };
    heads.push(head);
    for (const [index, older] of heads.entries()) {
      const prover = proverOver(leaves.slice(0, head.size), (it) => it === index);
      expect(provesInclusion(prover.inclusion(index), leaves[index], index, head)).toBe(true);
      expect(provesInclusion(prover.inclusion(index), leafHash("other"), index, head)).toBe(false);
      expect(provesConsistency(prover.consistency(older.size), older, head)).toBe(true);
    }
  }
});

test("a leaf's entry is the JSON array that the format gives", () => {
  const hashOf = (entry) =>
    createHash("sha256").update(Buffer.of(0)).update(JSON.stringify(entry)).digest("hex");
  const at = { offset: 7, loggedAt: 1767225600000 };
  expect(eventLeaf(3, at, "sha256:ab", undefined)).toBe(
    hashOf([3, 7, at.loggedAt, "event", "sha256:ab", null]),
  );
  expect(eventLeaf(3, at, "sha256:ab", 'a"\n')).toBe(
    hashOf([3, 7, at.loggedAt, "event", "sha256:ab", 'a"\n']),
  );
  expect(unreadableLeaf(3, at, "é", "sha256:cd")).toBe(
    hashOf([3, 7, at.loggedAt, "unreadable", "é", "sha256:cd"]),
  );
});
