package record

import (
	"math/bits"
	"strings"

	"github.com/zeebo/xxh3"
)

// Hash accumulates logged content into an id. Ids end up in users' files and
// backends, where a changed one would show as a duplicate, so this must not change.
type Hash uint64

// Text adds a string. Runs of white space count as one, as they do in a paste.
func (h Hash) Text(s string) Hash {
	if strings.Contains(s, "  ") {
		s = strings.Join(strings.Fields(s), " ")
	}
	return h.Int(int64(xxh3.HashString(strings.TrimSpace(s))))
}

// Int adds a number.
func (h Hash) Int(n int64) Hash {
	// The finalizer of SplitMix64, which spreads every input bit over the result.
	x := (bits.RotateLeft64(uint64(h), 23) ^ uint64(n)) + 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return Hash(x ^ x>>31)
}
