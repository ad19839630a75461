package detect

import (
	"strings"
	"testing"
)

func TestAListOfAllNamesCountsThoseThatItLeavesOut(t *testing.T) {
	for all, want := range map[string]string{
		"a b":           "a and b",
		"a b c d e":     "a, b, c, d and e",
		"a b c d e f g": "a, b, c, d, e and 2 more",
	} {
		if got := listAll(strings.Fields(all)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
