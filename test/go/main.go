// Checks a one-run bundle's notes and proofs with golang.org/x/mod, which shares no code with this project.
// Usage: main BUNDLE VERIFIER_KEY KEPT_CHECKPOINT PRIVATE_KEY_FILE
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func open(file string, key note.Verifier) *note.Note {
	return must(note.Open(must(os.ReadFile(file)), note.VerifierList(key)))
}

// tlog.ParseTree takes only the origin of Go's own checksum database.
func treeOf(checkpoint *note.Note) tlog.Tree {
	lines := strings.Split(checkpoint.Text, "\n")
	return tlog.Tree{N: must(strconv.ParseInt(lines[1], 10, 64)), Hash: must(tlog.ParseHash(lines[2]))}
}

func main() {
	bundle, key := os.Args[1], must(note.NewVerifier(os.Args[2]))
	open(filepath.Join(bundle, "manifest.sig"), key)
	file := must(filepath.Glob(filepath.Join(bundle, "checkpoints", "*.checkpoint")))[0]
	checkpoint := open(file, key)
	tree, kept := treeOf(checkpoint), treeOf(open(os.Args[3], key))

	signer := must(note.NewSigner(strings.TrimSpace(string(must(os.ReadFile(os.Args[4]))))))
	if !bytes.Equal(must(note.Sign(&note.Note{Text: checkpoint.Text}, signer)), must(os.ReadFile(file))) {
		log.Fatal("the same key signs the same text otherwise")
	}

	included := 0
	for proofs := json.NewDecoder(must(os.Open(filepath.Join(bundle, "proofs.jsonl")))); ; included++ {
		var proof struct {
			Index int64
			Leaf  tlog.Hash
			Path  tlog.RecordProof
		}
		if err := proofs.Decode(&proof); err == io.EOF {
			break
		} else {
			check(err)
		}
		check(tlog.CheckRecord(proof.Path, tree.N, tree.Hash, proof.Index, proof.Leaf))
	}

	var manifest struct {
		Partitions []struct {
			Earlier []struct {
				Size int64
				Path tlog.TreeProof
			}
		}
	}
	check(json.Unmarshal(must(os.ReadFile(filepath.Join(bundle, "manifest.json"))), &manifest))
	for _, earlier := range manifest.Partitions[0].Earlier {
		if earlier.Size == kept.N {
			check(tlog.CheckTree(earlier.Path, tree.N, tree.Hash, kept.N, kept.Hash))
			fmt.Printf("%d records are in the tree of %d, which extends that of %d\n", included, tree.N, kept.N)
		}
	}
}
