package cluster

import (
	"cmp"
	"slices"
	"sort"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// Logs knows what time each log covers, and what it could have shown.
type Logs struct {
	All      []*Log
	byWriter map[writer]*Log
	etcd     []*Log
	// kinds holds the writers without their instances.
	kinds          map[writer]bool
	hadSlowRequest map[writer]bool
	stretches      stretches
	// First and Last bound the time that any log covers. They are 0 if there is none, as for a file of spans.
	First, Last int64
	// LastOfControlPlane is Last for the logs of etcd and the API servers.
	LastOfControlPlane int64
	// ShowsRequests is set if a log would have shown a slow request, and ShowsStorage if one would have shown a slow call to etcd.
	ShowsRequests, ShowsStorage bool
	HasKine                     bool
	// MostVoters is the largest size that any log gives for the etcd cluster, or 0.
	MostVoters int
}

type writer struct {
	service, instance string
	audit             bool
}

// Log is one instance's own log, or its audit log.
type Log struct {
	Service, Instance string
	Audit             bool
	Periods           period.List
	// HasAllRequests is set for an audit log, and for a log with request lines. HasSlowRequests is set for any log with a slow one.
	HasAllRequests, HasSlowRequests bool
	// voters and minorVersion are as of the latest period.
	voters, minorVersion int
}

// ShowsRequests reports whether the log would have shown a slow request.
func (l *Log) ShowsRequests() bool {
	// From Kubernetes 1.31, Trace blocks need -v=2.
	const firstWithoutBlocks = 31
	printsBlocks := l.Service == attr.APIServer && l.minorVersion > 0 && l.minorVersion < firstWithoutBlocks
	return printsBlocks || l.Audit || l.HasAllRequests || l.HasSlowRequests
}

func (ls *Logs) add(f *fact.Fact) {
	ls.HasKine = ls.HasKine || f.Service == attr.Kine
	switch {
	case f.Signal == evidence.Covered:
		ls.cover(f)
	case f.Kind == fact.Traffic:
		ls.of(f).HasAllRequests, ls.ShowsRequests = true, true
	case f.Kind == fact.Request:
		ls.ShowsRequests = true
		ls.hadSlowRequest[writer{service: f.Service, instance: f.Instance}] = true
	}
}

// finish comes after the last fact, since a request can have begun before the first line of its log.
func (ls *Logs) finish() {
	for w := range ls.hadSlowRequest {
		if own := ls.byWriter[w]; own != nil {
			own.HasSlowRequests = ls.byWriter[writer{w.service, w.instance, true}] == nil
		}
	}
	ls.stretches = newStretches(ls.All)
}

func (ls *Logs) of(f *fact.Fact) *Log {
	w := writer{f.Service, f.Instance, f.Audit}
	if ls.byWriter[w] == nil {
		l := &Log{Service: f.Service, Instance: f.Instance, Audit: f.Audit}
		ls.byWriter[w], ls.All = l, append(ls.All, l)
		ls.kinds[writer{service: f.Service, audit: f.Audit}] = true
		if f.Service == attr.Etcd {
			ls.etcd = append(ls.etcd, l)
		}
	}
	return ls.byWriter[w]
}

func (ls *Logs) cover(f *fact.Fact) {
	l := ls.of(f)
	l.Periods = l.Periods.Add(period.Period{Start: f.Start, End: f.End})
	ls.MostVoters = max(ls.MostVoters, f.Voters)
	l.voters, l.minorVersion = cmp.Or(f.Voters, l.voters), cmp.Or(f.MinorVersion, l.minorVersion)
	ls.First, ls.Last = cmp.Or(ls.First, f.Start), max(ls.Last, f.End)
	if kube.IsControlPlane(f.Service) {
		ls.LastOfControlPlane = max(ls.LastOfControlPlane, f.End)
	}
	ls.ShowsRequests = ls.ShowsRequests || l.ShowsRequests()
	ls.ShowsStorage = ls.ShowsStorage || f.Service == attr.Etcd
}

// Has reports whether there is a log of a service's own, or its audit log.
func (ls *Logs) Has(service string, audit bool) bool {
	return ls.kinds[writer{service: service, audit: audit}]
}

// Covering returns the logs of a service that cover all of the time from start to end.
//
// It walks back from the last stretch that begins in time. If one ends too soon, so does
// every stretch between it and the one that outlasts it, and those are skipped.
func (ls *Logs) Covering(service string, start, end int64) (found []*Log) {
	all := ls.stretches
	n := sort.Search(len(all), func(n int) bool { return all[n].Start > start }) - 1
	for n >= 0 {
		if all[n].End < end {
			n = all[n].outlastedBy
			continue
		}
		if all[n].log.Service == service {
			found = append(found, all[n].log)
		}
		n--
	}
	return found
}

// EndOf returns the last time that the log of a fact covers, or 0.
func (ls *Logs) EndOf(f *fact.Fact) (end int64) {
	for _, audit := range [...]bool{false, true} {
		if l := ls.byWriter[writer{f.Service, f.Instance, audit}]; l != nil && len(l.Periods) > 0 {
			end = max(end, l.Periods[len(l.Periods)-1].End)
		}
	}
	return end
}

// IsNear reports whether a time lies among those of the logs. With no log at all, any does.
func (ls *Logs) IsNear(t int64) bool {
	// A log that begins with a restart begins after the exit, by as long as the kubelet backs off.
	const longestBackOff = 5 * fact.Minute
	return ls.First == 0 || t >= ls.First-longestBackOff && t <= ls.Last+longestBackOff
}

// Witnesses is the etcd members whose logs cover some time from end to end.
type Witnesses struct {
	Names []string
	// Voters is the size of the cluster, or 0 if no log says.
	Voters int
}

// AreAll reports whether no member is known to be missing.
func (w Witnesses) AreAll() bool { return len(w.Names) > 0 && len(w.Names) >= w.Voters }

// EtcdWitnesses returns the members that would have logged a slow call between two times.
// Before 3.5 etcd logs a slow read but not a slow write, so those versions count only if withReads.
func (ls *Logs) EtcdWitnesses(start, end int64, withReads bool) (w Witnesses) {
	const firstToLogWrites = 5
	for _, l := range ls.Covering(attr.Etcd, start, end) {
		w.Voters = max(w.Voters, l.voters)
		if withReads || l.minorVersion >= firstToLogWrites {
			w.Names = append(w.Names, cmp.Or(l.Instance, attr.Etcd))
		}
	}
	return w
}

// AllEtcdLogged reports whether every etcd member that has a log has some line between two times.
func (ls *Logs) AllEtcdLogged(start, end int64) bool {
	return !slices.ContainsFunc(ls.etcd, func(l *Log) bool { return l.Periods.Overlap(start, end) == 0 })
}

// stretches finds the logs that cover a time without a look at each, since a folder can hold thousands.
// It has every period of every log, in order of start.
type stretches []stretch

type stretch struct {
	period.Period
	log *Log
	// outlastedBy is the index of the nearest earlier stretch that ends later, or -1.
	outlastedBy int
}

func newStretches(logs []*Log) (all stretches) {
	for _, l := range logs {
		for _, p := range l.Periods {
			all = append(all, stretch{Period: p, log: l})
		}
	}
	slices.SortStableFunc(all, func(a, b stretch) int { return cmp.Compare(a.Start, b.Start) })
	for n := range all {
		earlier := n - 1
		for earlier >= 0 && all[earlier].End <= all[n].End {
			earlier = all[earlier].outlastedBy
		}
		all[n].outlastedBy = earlier
	}
	return all
}
