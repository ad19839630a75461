package period

import (
	"slices"
	"testing"
)

func TestAList(t *testing.T) {
	all := Union([]Period{{20, 30}, {0, 5}, {5, 8}, {22, 25}})
	if want := (List{{0, 8}, {20, 30}}); !slices.Equal(all, want) {
		t.Fatalf("the union is %v, want %v", all, want)
	}
	if all.Total() != 18 || all.Longest() != 10 || all.Overlap(6, 21) != 3 {
		t.Errorf("total %d, longest %d, overlap %d", all.Total(), all.Longest(), all.Overlap(6, 21))
	}
	if !all.Holds(20, 30) || all.Holds(7, 21) || all.Holds(30, 31) {
		t.Error("only what lies within one period is held")
	}
}
