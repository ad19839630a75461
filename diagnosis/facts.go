package diagnosis

import (
	"cmp"
	"maps"
	"slices"
	"sort"
)

// calm is the time without trouble that separates one run of facts from the next.
const calm = 5 * second

// facts is a list in order of start.
type facts []*fact

func (fs facts) where(test func(*fact) bool) (found facts) {
	for _, f := range fs {
		if test(f) {
			found = append(found, f)
		}
	}
	return found
}

func (fs facts) without(others facts) facts {
	gone := make(map[*fact]bool, len(others))
	for _, f := range others {
		gone[f] = true
	}
	return fs.where(func(f *fact) bool { return !gone[f] })
}

// with returns the facts of both lists, once each.
func (fs facts) with(others facts) facts {
	all := slices.Concat(fs, others.without(fs))
	slices.SortStableFunc(all, func(a, b *fact) int { return cmp.Compare(a.start, b.start) })
	return all
}

// between returns the facts that were under way at some moment from start to end.
func (fs facts) between(start, end int64) facts {
	return fs.where(func(f *fact) bool { return f.start <= end && f.end >= start })
}

// during returns the facts that were under way between the start and the end of others.
func (fs facts) during(others facts) facts {
	if len(others) == 0 {
		return nil
	}
	return fs.between(others.start(), others.end())
}

// heldUpBy returns the facts that spent a fair part of their time while one of others was under way.
func (fs facts) heldUpBy(others facts) facts {
	const fairPart = 3 // a third
	busy := others.periods()
	return fs.where(func(f *fact) bool {
		shared := busy.overlap(f.start, f.end)
		return shared > 0 && shared*fairPart >= f.duration()
	})
}

// runs cuts the facts wherever there is calm between them.
func (fs facts) runs() (runs []facts) {
	from, reach := 0, int64(0)
	for i, f := range fs {
		if i > from && f.start > reach+calm {
			runs = append(runs, fs[from:i:i])
			from = i
		}
		reach = max(reach, f.end+f.lingers)
	}
	if from < len(fs) {
		runs = append(runs, fs[from:])
	}
	return runs
}

// by groups the facts by a name, in the order of the names.
func (fs facts) by(name func(*fact) string) (groups []facts) {
	byName := map[string]facts{}
	for _, f := range fs {
		byName[name(f)] = append(byName[name(f)], f)
	}
	for _, key := range slices.Sorted(maps.Keys(byName)) {
		groups = append(groups, byName[key])
	}
	return groups
}

func (fs facts) tally(name func(*fact) string) *tally {
	t := &tally{}
	for _, f := range fs {
		t.add(name(f), "", f.duration())
	}
	return t
}

// start and end are 0 if there are no facts.
func (fs facts) start() int64 {
	if len(fs) == 0 {
		return 0
	}
	return fs[0].start
}

func (fs facts) end() (end int64) {
	for _, f := range fs {
		end = max(end, f.end)
	}
	return end
}

// total adds up the durations.
func (fs facts) total() (total int64) {
	for _, f := range fs {
		total += f.duration()
	}
	return total
}

// times adds up the lines or requests that the facts stand for.
func (fs facts) times() (times int) {
	for _, f := range fs {
		times += int(f.times)
	}
	return times
}

// lasted is the time from the first start to the last end.
func (fs facts) lasted() int64 { return fs.end() - fs.start() }

// covered is the time during which any of the facts was under way.
func (fs facts) covered() int64 { return fs.periods().overlap(fs.start(), fs.end()) }

// timeOn adds up the time that went on the given kinds.
func (fs facts) timeOn(kinds ...spent) (total int64) {
	for _, f := range fs {
		for _, kind := range kinds {
			total += f.time[kind]
		}
	}
	return total
}

// worst returns the longest fact, or nil.
func (fs facts) worst() *fact { return fs.greatest((*fact).duration) }

// greatest returns the first fact with the greatest measure, or nil.
func (fs facts) greatest(measure func(*fact) int64) (found *fact) {
	for _, f := range fs {
		if found == nil || measure(f) > measure(found) {
			found = f
		}
	}
	return found
}

func (fs facts) longest() int64 {
	if len(fs) == 0 {
		return 0
	}
	return fs.worst().duration()
}

// longestPeriod is the longest time for which some of the facts was under way without a break.
func (fs facts) longestPeriod() (longest int64) {
	for _, p := range fs.periods() {
		longest = max(longest, p.end-p.start)
	}
	return longest
}

// voters is the size of the etcd cluster by the facts' own word, or 0.
func (fs facts) voters() (voters int) {
	for _, f := range fs {
		voters = max(voters, f.voters)
	}
	return voters
}

type period struct{ start, end int64 }

// periods is sorted, and its members do not overlap.
type periods []period

// periods returns the times during which any of the facts was under way.
func (fs facts) periods() (all periods) {
	for _, f := range fs {
		all = all.add(period{f.start, f.end})
	}
	return all
}

// add takes a period that starts no earlier than those before it.
func (ps periods) add(p period) periods {
	if last := len(ps) - 1; last >= 0 && p.start <= ps[last].end {
		ps[last].end = max(ps[last].end, p.end)
		return ps
	}
	return append(ps, p)
}

// from returns the periods that end at or after a time.
func (ps periods) from(t int64) periods {
	return ps[sort.Search(len(ps), func(i int) bool { return ps[i].end >= t }):]
}

// overlap is how much of the time from start to end lies in the periods.
func (ps periods) overlap(start, end int64) (shared int64) {
	for _, p := range ps.from(start) {
		if p.start > end {
			break
		}
		shared += min(p.end, end) - max(p.start, start)
	}
	return shared
}

// holds reports whether one period has all of the time from start to end.
func (ps periods) holds(start, end int64) bool {
	later := ps.from(end)
	return len(later) > 0 && later[0].start <= start
}

// atLeast reports whether part is at least a share, from 0 to 1, of whole.
func atLeast[N int | int64](part N, share float64, whole N) bool {
	return float64(part) >= share*float64(whole)
}

// Shares that need no further name.
const (
	aQuarter  = 1.0 / 4
	aThird    = 1.0 / 3
	half      = 1.0 / 2
	mostOf    = 0.7
	nearlyAll = 0.9
)
