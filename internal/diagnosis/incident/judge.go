// Package incident turns a stream of facts into incidents.
//
// It goes over the facts twice. The first pass learns what is usual in each cluster. The second
// drops what the inventory excuses, such as the complaints of a process that is starting, and cuts
// the rest into episodes wherever there is calm. The detectors explain each episode. Explanations
// that continue one another become one incident, and damage such as a lost lease is put down to
// the incident that led to it.
//
// Only one episode and the last minutes' incidents are held at a time, so logs of any length fit in memory.
package incident

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/bounded"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// Input is what is judged.
type Input struct {
	// Each visits all facts in order of start. It is called twice.
	Each      func(visit func(*fact.Fact)) error
	Instances []evidence.Instance
	// Readings holds the signals of dumps and of history. It and Answers are by cluster.
	Readings map[string][]evidence.Signal
	Answers  map[string]*cluster.Answers
	// Filtered says that traces were dropped for their content.
	Filtered bool
	// HasTimes says that the input had logs or history, even if none of that is left in the time that was asked for.
	HasTimes bool
}

// Result is the judgement.
type Result struct {
	// Clusters is in the order of their names, and Incidents in order of time.
	Clusters  []*Judged
	Incidents []*Incident
	// Unlisted adds up the incidents that there was no room for. The worst one of each key is listed.
	Unlisted map[Key]*Totals
	Traces   Traces
}

// Judged is one cluster, with what belongs to no incident.
type Judged struct {
	*cluster.Cluster
	Warnings Warnings
	// StrayDamage holds the first restarts, exits and the like that no incident explains. MoreStrayDamage counts the rest.
	StrayDamage     []Effect
	MoreStrayDamage int
	// Timeouts counts the failed requests that left only a line in the API server's log.
	Timeouts int
	// Unready is a complaint of a process whose log ends before its start does, or nil.
	Unready *fact.Fact
	// FailedOpen counts, by webhook, the calls that failed and let their requests go on.
	FailedOpen bounded.Tally
	// CitedKernelLines holds those of the kernels' lines that are an incident's evidence.
	CitedKernelLines map[*fact.Fact]bool
	// Bystanders counts the records of other programs, which were not judged.
	Bystanders int
}

// Judge finds the incidents.
func Judge(in Input) (*Result, error) {
	log := &incidentLog{worst: map[Key]*Incident{}, unlisted: map[Key]*Totals{}}
	judges := map[string]*judge{}
	var last *judge
	of := func(name string) *judge {
		if last == nil || last.Name != name {
			if judges[name] == nil {
				judges[name] = newJudge(name, &in, log)
			}
			last = judges[name]
		}
		return last
	}
	if err := in.Each(func(f *fact.Fact) { of(f.Cluster).Survey(f) }); err != nil {
		return nil, err
	}
	for name := range in.Readings {
		of(name)
	}
	for _, j := range judges {
		j.begin()
	}
	if err := in.Each(func(f *fact.Fact) { of(f.Cluster).add(f) }); err != nil {
		return nil, err
	}
	result := &Result{}
	for _, name := range slices.Sorted(maps.Keys(judges)) {
		judges[name].finish()
		result.Clusters = append(result.Clusters, judges[name].Judged)
	}
	log.finish(result)
	return result, nil
}

// Traces says which incident each trace belongs to.
type Traces []membership

// membership is small, since there is one for each trace.
type membership struct {
	trace uint64
	// incident is a serial number until the incidents are in order, and then an index.
	incident int32
}

func keyOfTrace(cluster, id string) uint64 { return xxh3.HashString(id) ^ xxh3.HashString(cluster) }

func (l *incidentLog) addTraces(i *Incident, claimed fact.List) {
	for _, f := range claimed {
		if f.IsRoot {
			l.traces = append(l.traces, membership{keyOfTrace(f.Cluster, f.TraceID), i.serial})
		}
	}
}

// indexTraces counts the traces of each incident. A stall that went on past the end of an episode belongs to the first that claimed it.
func (l *incidentLog) indexTraces() Traces {
	indexOf := make(map[int32]int32, len(l.incidents))
	for n, i := range l.incidents {
		indexOf[i.serial] = int32(n)
	}
	slices.SortFunc(l.traces, func(a, b membership) int {
		return cmp.Or(cmp.Compare(a.trace, b.trace), cmp.Compare(a.incident, b.incident))
	})
	traces := slices.CompactFunc(l.traces, func(a, b membership) bool { return a.trace == b.trace })
	for n := range traces {
		traces[n].incident = indexOf[traces[n].incident]
		l.incidents[traces[n].incident].Traces++
	}
	return traces
}

// IncidentOf returns the index of the incident that a trace belongs to.
func (t Traces) IncidentOf(cluster, traceID string) (index int, belongs bool) {
	n, found := slices.BinarySearchFunc(t, keyOfTrace(cluster, traceID), func(m membership, key uint64) int { return cmp.Compare(m.trace, key) })
	if !found {
		return 0, false
	}
	return int(t[n].incident), true
}

// mostMessages bounds the messages that are told apart.
const mostMessages = 2048

// Warnings counts the control plane's warnings that are not understood, by message.
type Warnings map[[2]string]*Warning

// Warning is one such message.
type Warning struct {
	// First is its first line, or its first that is alarming.
	First *fact.Fact
	Count int
	// IsAlarming is set if a serving process logged it, and it suggests trouble, kept coming, or was the process's last words.
	IsAlarming bool

	// streak counts the errors from streakStart to last, with no long pause between them.
	streak            int
	streakStart, last int64
}

// add takes a line that is not understood, or one that is understood and that no incident accounts for.
func (w Warnings) add(f *fact.Fact, isExcused, isLastWords bool) {
	isAlarming := f.Signal == evidence.UnreadAlarm && !isExcused || isLastWords
	// Lines whose writer is not known may be anybody's, so only an error among them is worth a word.
	isOurs := kube.IsControlPlaneProgram(f.Service) || kube.Distribution(f.Service) != "" || f.Service == attr.Kine
	if !isOurs && (f.Service != attr.UnknownService || f.Signal == evidence.UnreadWarning) {
		return
	}
	key := [2]string{f.Service, cmp.Or(f.Subject, string(f.Signal))}
	warning := w[key]
	if warning == nil {
		// Harmless messages fill only half, so that they cannot crowd an alarm out.
		if len(w) >= mostMessages || len(w) >= mostMessages/2 && !isAlarming {
			return
		}
		warning = &Warning{First: f}
		w[key] = warning
	}
	warning.Count += int(f.Times)
	if !warning.IsAlarming && (isAlarming || f.Signal != evidence.UnreadWarning && !isExcused && warning.keepsComing(f)) {
		warning.First, warning.IsAlarming = f, true
	}
}

// keepsComing reports an error that has been repeated for a minute.
func (w *Warning) keepsComing(f *fact.Fact) bool {
	longestPause, fewest := errorPause, 5
	if !fact.IsUnread(f) || f.Signal == evidence.Discarded { // which are harmless at the rate of a forgotten token, or of a scanner
		longestPause, fewest = 2*fact.Calm, 60
	}
	if f.Start-w.last > longestPause {
		w.streak, w.streakStart = 0, f.Start
	}
	w.streak, w.last = w.streak+int(f.Times), f.Start
	return w.streak >= fewest && f.Start-w.streakStart >= fact.Minute
}

// All returns the warnings in no order.
func (w Warnings) All() []*Warning {
	isUnderstood := func(each *Warning) bool { return !each.IsAlarming && !fact.IsUnread(each.First) }
	return slices.DeleteFunc(slices.Collect(maps.Values(w)), isUnderstood)
}
