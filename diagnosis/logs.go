package diagnosis

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/internal/base/attr"
)

// logs knows what time each log covers, as far as the episodes that are still to be judged need it.
type logs struct {
	byWriter map[writer]*log
	// currentEtcd holds those of etcd that have not ended long ago. A bundle can have thousands that have.
	currentEtcd map[writer]*log
}

type writer struct {
	service, member string
	audit           bool
}

type log struct {
	writer writer
	// first is the time of the first line.
	first   int64
	periods periods
	// voters and minorVersion are as of the latest period.
	voters, minorVersion int
}

func writerOf(f *fact) writer { return writer{f.service, f.member, f.audit} }

// add takes a period of coverage, and forgets those of the same log that ended before forgetBefore.
func (ls *logs) add(covered *fact, forgetBefore int64) {
	l := ls.byWriter[writerOf(covered)]
	if l == nil {
		if ls.byWriter == nil {
			ls.byWriter, ls.currentEtcd = map[writer]*log{}, map[writer]*log{}
		}
		l = &log{writer: writer{strings.Clone(covered.service), strings.Clone(covered.member), covered.audit}, first: covered.start}
		ls.byWriter[l.writer] = l
	}
	if covered.service == attr.Etcd {
		ls.currentEtcd[l.writer] = l
	}
	l.periods = l.periods.from(forgetBefore).add(period{covered.start, covered.end})
	l.voters, l.minorVersion = cmp.Or(covered.voters, l.voters), cmp.Or(covered.minorVersion, l.minorVersion)
}

// advance says that no question will be asked about the time before now.
func (ls *logs) advance(now int64) {
	maps.DeleteFunc(ls.currentEtcd, func(_ writer, l *log) bool { return len(l.periods.from(now)) == 0 })
}

// ranBefore reports whether a program that starts has logged before.
func (ls *logs) ranBefore(started *fact) bool {
	// A program logs a few lines before the one that tells of its start.
	const startUp = 2 * second
	l := ls.byWriter[writerOf(started)]
	return l != nil && l.first < started.start-startUp
}

// etcdWitnesses returns the members whose logs cover a time from end to end, and the cluster's size if known.
// Before 3.5 etcd logs a slow read but not a slow write, so those versions count only if withReads.
func (ls *logs) etcdWitnesses(start, end int64, withReads bool) (members []string, voters int) {
	const firstToLogWrites = 5
	for w, l := range ls.currentEtcd {
		if !l.periods.holds(start, end) {
			continue
		}
		voters = max(voters, l.voters)
		if withReads || l.minorVersion >= firstToLogWrites {
			members = append(members, w.member)
		}
	}
	slices.Sort(members)
	return members, voters
}
