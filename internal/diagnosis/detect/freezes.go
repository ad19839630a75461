package detect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// freezes counts requests that began at different times but ended in the same
// instant. They all waited for one thing, and none of them was its cause.
type freezes struct{ instants, requests, lists, biggest int }

// instant is how close together the ends of such requests are. It is what an API server needs to answer a backlog of some dozens.
const instant = 30 * fact.Millisecond

func freezesIn(requests list) (found freezes) {
	rest := requests.Where(fact.MayWaitForStorage)
	slices.SortFunc(rest, func(a, b *fact.Fact) int { return cmp.Compare(a.Released, b.Released) })
	for len(rest) > 0 {
		n := 1
		for n < len(rest) && rest[n].Released-rest[0].Released <= instant {
			n++
		}
		if together := rest[:n]; isFreeze(together) {
			found.instants++
			found.requests += n
			found.lists += len(together.Where(fact.IsList))
			found.biggest = max(found.biggest, n)
		}
		rest = rest[n:]
	}
	return found
}

func isFreeze(together list) bool {
	// Two lists can end together by chance.
	const fewestUnrelatedLists = 3
	byStart := func(a, b *fact.Fact) int { return cmp.Compare(a.Start, b.Start) }
	// Requests that began together and took equally long show only a steady delay.
	if slices.MaxFunc(together, byStart).Start-slices.MinFunc(together, byStart).Start <= 2*instant {
		return false
	}
	if together.Has(fact.Not(fact.IsList)) {
		return true
	}
	// Lists of one collection may simply share its read.
	areUnrelated := together.Has(func(f *fact.Fact) bool { return f.Object != together[0].Object })
	return areUnrelated && len(together) >= fewestUnrelatedLists
}

func citeFreezes(h *hypothesis, requests list) {
	if f := freezesIn(requests); f.instants > 0 {
		h.Cite(nil, fmt.Sprintf("%d of %d requests ended in the same instant as unrelated ones, up to %d at once, so they all waited for one thing",
			f.requests, len(requests), f.biggest))
	}
}
