package spantree

import (
	"math/rand/v2"
	"testing"
)

// randomTree has children that overlap each other, and that reach outside their parents.
func randomTree(random *rand.Rand, start int64, depth int) *Node {
	n := &Node{Start: start, End: start + random.Int64N(100)}
	next := start - 10
	for range random.IntN(depth + 1) {
		next += random.Int64N(40)
		n.Children = append(n.Children, randomTree(random, next, depth-1))
	}
	return n
}

func TestEachMomentOfARequestCountsOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		root := randomTree(random, 1000, 4)
		inPeriods := map[*Node]int64{}
		root.EachSelfPeriod(func(n *Node, start, end int64) { inPeriods[n] += end - start })

		var total int64
		root.EachSelfTime(func(n *Node, self int64) {
			total += self
			if self < 0 || self > n.Duration() || self != inPeriods[n] {
				t.Fatalf("a span of %d has a self time of %d, and periods of %d", n.Duration(), self, inPeriods[n])
			}
		})
		if total != root.Duration() {
			t.Fatalf("the self times add up to %d, in a request of %d", total, root.Duration())
		}
	}
}
