package join

import (
	"fmt"
	"testing"
)

// no marks a slot that an item does not fit.
const no = -1

// outcome solves a table of costs, with a row for each item. It gives each item's slot, with a ? if that is in doubt.
func outcome(costs [][]float64) string {
	var m matching
	m.solve(len(costs), func(item int) {
		for slot, cost := range costs[item] {
			if cost != no {
				m.offer(int32(slot), cost)
			}
		}
	})
	text := ""
	for item, doubtful := range m.doubts(never, always) {
		p, placed := m.choice(item)
		switch {
		case !placed:
			text += "-"
		case doubtful:
			text += fmt.Sprint(p.slot, "?")
		default:
			text += fmt.Sprint(p.slot)
		}
	}
	return text
}

func TestMatching(t *testing.T) {
	for name, test := range map[string]struct {
		costs [][]float64
		want  string
	}{
		"the cheapest pair is given up for a better sum":  {[][]float64{{0, 1}, {1, 9}}, "10"},
		"a holder moves on, to place one more item":       {[][]float64{{0, 1}, {1, no}}, "10"},
		"but not to a slot that fits it badly":            {[][]float64{{0, 12}, {1, no}}, "0-"},
		"a free slot that fits as well casts doubt":       {[][]float64{{1, 1.2}}, "0?"},
		"one that fits clearly worse does not":            {[][]float64{{1, 2}}, "0"},
		"an exchange that costs little casts doubt":       {[][]float64{{1, 1.1}, {1.1, 1}}, "0?1?"},
		"so does an unplaced item that fits just as well": {[][]float64{{1}, {1.1}}, "0?-"},
	} {
		if got := outcome(test.costs); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
