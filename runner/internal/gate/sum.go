package gate

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"os"
)

// digest stands for a set of inputs.
type digest string

// sum adds up inputs so that no two lists of them give the same bytes.
type sum struct{ hash hash.Hash }

func newSum() sum { return sum{sha256.New()} }

func (s sum) add(parts ...string) {
	for _, part := range parts {
		fmt.Fprintf(s.hash, "%d:%s", len(part), part)
	}
}

// file adds a small file that may be missing.
func (s sum) file(path string) {
	if text, err := os.ReadFile(path); err == nil {
		s.add(path, string(text))
	}
}

func (s sum) digest() digest { return digest(hex.EncodeToString(s.hash.Sum(nil))) }
