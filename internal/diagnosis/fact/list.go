package fact

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"github.com/hindspan/hindspan/internal/base/bounded"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/catalog/failure"
)

// Calm is the time without trouble that ends a run. A busy cluster has a request every few
// milliseconds, but a quiet one only its lease renewals, which come every two seconds.
const Calm = 5 * Second

// Lingers is how long, beyond [Calm], the trouble that a fact shows may go on unseen.
func (f *Fact) Lingers() int64 {
	switch {
	case f.Kind == Signal && f.Start == f.End:
		return int64(f.Row().Lingers)
	case f.Kind == Refusal, f.Failure == failure.NoSpace, f.Fault != failure.Other:
		return int64(catalog.UntilAsked)
	}
	return 0
}

// List is facts in order of start.
type List []*Fact

// Where returns the facts that pass a test.
func (l List) Where(test Test) List {
	// Most results fit here, and are then allocated once. This is the hottest function of a diagnosis.
	var room [256]*Fact
	found := room[:0]
	for _, f := range l {
		if test(f) {
			found = append(found, f)
		}
	}
	return append(List(nil), found...)
}

// Has reports whether any fact passes a test.
func (l List) Has(test Test) bool { return slices.ContainsFunc(l, test) }

// With returns the facts of both lists, once each.
func (l List) With(others List) List {
	if len(others) == 0 {
		return l
	}
	have := make(map[*Fact]bool, len(l))
	for _, f := range l {
		have[f] = true
	}
	all := slices.Concat(l, others.Where(func(f *Fact) bool { return !have[f] }))
	slices.SortStableFunc(all, func(a, b *Fact) int { return cmp.Compare(a.Start, b.Start) })
	return all
}

// Between returns the facts that were under way at some moment from start to end.
func (l List) Between(start, end int64) List {
	begun := l[:sort.Search(len(l), func(i int) bool { return l[i].Start > end })]
	return begun.Where(func(f *Fact) bool { return f.End >= start })
}

// During returns the facts that were under way between the start and the end of others.
func (l List) During(others List) List {
	if len(others) == 0 {
		return nil
	}
	return l.Between(others.Start(), others.End())
}

// Around is like During, with [Calm] added on both sides.
func (l List) Around(others List) List {
	if len(others) == 0 {
		return nil
	}
	return l.Between(others.Start()-Calm, others.End()+Calm)
}

// HeldUpBy returns the facts that spent a third of their time or more while one of others was under way.
// A request may wait through a stall and then through the backlog that the stall leaves.
func (l List) HeldUpBy(others List) List {
	busy := others.Periods()
	return l.During(others).Where(func(f *Fact) bool {
		shared := busy.Overlap(f.Start, f.End)
		return shared > 0 && AtLeast(shared, AThird, f.Duration())
	})
}

// Runs cuts the facts wherever there is calm between them.
func (l List) Runs() (runs []List) {
	from, reach := 0, int64(0)
	for i, f := range l {
		if i > from && f.Start > reach+Calm {
			runs = append(runs, l[from:i:i])
			from = i
		}
		reach = max(reach, f.End+f.Lingers())
	}
	if from < len(l) {
		runs = append(runs, l[from:])
	}
	return runs
}

// By groups the facts by a name, in the order of the names.
func (l List) By(name func(*Fact) string) (groups []List) {
	byName := map[string]List{}
	for _, f := range l {
		key := name(f)
		byName[key] = append(byName[key], f)
	}
	for _, key := range slices.Sorted(maps.Keys(byName)) {
		groups = append(groups, byName[key])
	}
	return groups
}

// Names returns the different names that the facts have, in order, without the empty one.
func (l List) Names(name func(*Fact) string) []string {
	found := map[string]bool{}
	for _, f := range l {
		found[name(f)] = true
	}
	delete(found, "")
	return slices.Sorted(maps.Keys(found))
}

// Tally adds up the facts by a name.
func (l List) Tally(name func(*Fact) string) *bounded.Tally {
	t := &bounded.Tally{}
	for _, f := range l {
		t.Add(name(f), f.Times, f.Duration())
	}
	return t
}

// Start is 0 if there are no facts.
func (l List) Start() int64 {
	if len(l) == 0 {
		return 0
	}
	return l[0].Start
}

// End is 0 if there are no facts.
func (l List) End() (end int64) {
	for _, f := range l {
		end = max(end, f.End)
	}
	return end
}

// Total adds up the durations.
func (l List) Total() (total int64) {
	for _, f := range l {
		total += f.Duration()
	}
	return total
}

// Times adds up the lines or requests that the facts stand for.
func (l List) Times() (times int) {
	for _, f := range l {
		times += int(f.Times)
	}
	return times
}

// Once takes lines and counted requests that may tell of the same events, and keeps whichever kind tells of more.
func (l List) Once() List {
	lines, requests := l.Where(Is(Signal)), l.Where(Not(Is(Signal)))
	if lines.Times() >= requests.Times() {
		return lines
	}
	return requests
}

// Lasted is the time from the first start to the last end.
func (l List) Lasted() int64 { return l.End() - l.Start() }

// Covered is the time during which any of the facts was under way.
func (l List) Covered() int64 { return l.Periods().Total() }

// Periods returns the times during which any of the facts was under way.
func (l List) Periods() (all period.List) {
	for _, f := range l {
		all = all.Add(period.Period{Start: f.Start, End: f.End})
	}
	return all
}

// TimeOn adds up the time that went on some kinds of work.
func (l List) TimeOn(kinds ...Spent) (total int64) {
	for _, f := range l {
		for _, kind := range kinds {
			total += f.Time[kind]
		}
	}
	return total
}

// Worst returns the longest fact, or nil.
func (l List) Worst() *Fact { return l.Greatest((*Fact).Duration) }

// Greatest returns the first fact with the greatest measure, or nil.
func (l List) Greatest(measure func(*Fact) int64) (found *Fact) {
	for _, f := range l {
		if found == nil || measure(f) > measure(found) {
			found = f
		}
	}
	return found
}

// Longest is the duration of the worst fact, or 0.
func (l List) Longest() int64 {
	if len(l) == 0 {
		return 0
	}
	return l.Worst().Duration()
}

// Median is the middle duration, or 0.
func (l List) Median() int64 {
	if len(l) == 0 {
		return 0
	}
	durations := make([]int64, len(l))
	for i, f := range l {
		durations[i] = f.Duration()
	}
	slices.Sort(durations)
	return durations[len(l)/2]
}

// MostAtOnce is the most facts that were under way at one moment.
func (l List) MostAtOnce() (most int) {
	var ends []int64 // of those under way, sorted
	for _, f := range l {
		over, _ := slices.BinarySearch(ends, f.Start+1)
		ends = ends[over:]
		at, _ := slices.BinarySearch(ends, f.End)
		ends = slices.Insert(ends, at, f.End)
		most = max(most, len(ends))
	}
	return most
}

// Voters is the size of the etcd cluster by the facts' own word, or 0.
func (l List) Voters() (voters int) {
	for _, f := range l {
		voters = max(voters, f.Voters)
	}
	return voters
}

// AtLeast reports whether part is at least a share, from 0 to 1, of whole.
func AtLeast[N int | int64](part N, share float64, whole N) bool {
	return float64(part) >= share*float64(whole)
}

// The rules use only these shares. The logs show just the slow tail, so finer ones would be false precision.
const (
	// AThird is too much to be beside the point.
	AThird = 1.0 / 3
	// Half leaves no room for a rival that is larger.
	Half = 1.0 / 2
	// Most is more than twice all the rest.
	Most = 0.7
	// NearlyAll allows for a few strays.
	NearlyAll = 0.9
)
