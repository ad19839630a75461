package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
)

// freezes counts requests that began at different times but ended in the same
// instant. They all waited for one thing, and none of them was its cause.
type freezes struct{ instants, requests, lists, biggest int }

// instant is how close together the ends of such requests are.
const instant = 30 * millisecond

func freezesIn(requests facts) (found freezes) {
	rest := requests.where(mayWaitForStorage)
	slices.SortFunc(rest, func(a, b *fact) int { return cmp.Compare(a.released, b.released) })
	for len(rest) > 0 {
		n := 1
		for n < len(rest) && rest[n].released-rest[0].released <= instant {
			n++
		}
		if together := rest[:n]; isFreeze(together) {
			found.instants++
			found.requests += n
			found.lists += len(together.where(isList))
			found.biggest = max(found.biggest, n)
		}
		rest = rest[n:]
	}
	return found
}

func isFreeze(together facts) bool {
	const fewestUnrelatedLists = 3
	byStart := func(a, b *fact) int { return cmp.Compare(a.start, b.start) }
	// Requests that began together and took equally long show only a steady delay.
	if slices.MaxFunc(together, byStart).start-slices.MinFunc(together, byStart).start <= 2*instant {
		return false
	}
	if len(together.where(isList)) < len(together) {
		return true
	}
	// Lists of one collection may simply share its read.
	unrelated := slices.ContainsFunc(together, func(f *fact) bool { return f.object != together[0].object })
	return unrelated && len(together) >= fewestUnrelatedLists
}

func (h *hypothesis) citeFreezes(requests facts) {
	if f := freezesIn(requests); f.instants > 0 {
		h.cite(nil, fmt.Sprintf("%d of %d requests ended in the same instant as unrelated ones, up to %d at once; they are victims, whatever they asked for",
			f.requests, len(requests), f.biggest))
	}
}
