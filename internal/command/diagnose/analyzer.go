package diagnose

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/codec"
	"github.com/hindspan/hindspan/internal/base/extsort"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
)

// Analyzer takes traces in any order, in bounded memory. Close it when done.
type Analyzer struct {
	sorter *extsort.Sorter
	buffer []byte
	tables tables
	totals Totals
	// start and end bound all traces.
	start, end int64
	// recent and earlier hold the latest traces that Repeats was asked about.
	recent, earlier map[uint64]struct{}
}

// New returns an empty Analyzer.
func New() *Analyzer { return &Analyzer{sorter: extsort.New(extsort.DefaultBudget / 2)} }

// Close removes the temporary file, if there is one.
func (a *Analyzer) Close() error { return a.sorter.Close() }

// Counted reports whether a trace's time adds to the total. Stalls, read rounds
// and etcd work that is linked to requests overlap what waited for them; streams are not slow.
func Counted(root *spantree.Node) bool {
	return root.Kind != semconv.KindStall && !root.Bool(semconv.LongRunning) && !isRound(root) &&
		(!root.HasLink(semconv.LinkCandidate) && !root.HasLink(semconv.LinkOutlived) || root.Str(semconv.K8sVerb) != "")
}

// Repeats reports whether a trace has come before, as it does when span files overlap each other or the logs.
func (a *Analyzer) Repeats(root *spantree.Node) bool {
	const remembered = 1 << 17
	trace, span := root.TraceID(), root.SpanID()
	key := binary.BigEndian.Uint64(trace[:]) ^ binary.LittleEndian.Uint64(span[:]) ^ xxh3.HashString(root.Cluster)
	_, inRecent := a.recent[key]
	_, inEarlier := a.earlier[key]
	if a.recent == nil || len(a.recent) == remembered {
		a.recent, a.earlier = map[uint64]struct{}{}, a.recent
	}
	a.recent[key] = struct{}{}
	return inRecent || inEarlier
}

// Add takes one trace.
func (a *Analyzer) Add(root *spantree.Node) error {
	var err error
	keep := func(f fact) {
		c := codec.Writer(a.buffer[:0])
		f.code(&c)
		a.buffer = c.Bytes()
		err = cmp.Or(err, a.sorter.Add(0, f.start, a.buffer))
	}
	a.totals.Traces++
	a.start, a.end = min(cmp.Or(a.start, root.Start), root.Start), max(a.end, root.End)
	root.Walk(func(n *spantree.Node) {
		if a.totals.Spans++; n.IsEtcd() && n.Kind != semconv.KindStep && n.Kind != semconv.KindStall {
			f := factOfEtcd(n)
			if f.kind == etcdFact {
				a.totals.EtcdCalls++
				a.tables.keys.add(f.object, "", f.duration())
			}
			if keep(f); n == root && Counted(root) {
				a.tables.addRoot(root, &f)
			}
		}
	})
	switch {
	case root.Kind == semconv.KindStall:
		f := newFact(stallFact, root)
		f.subject, f.count = root.Str(semconv.StallType), max(root.Int(semconv.StallLines), 1)
		a.totals.Stalls++
		keep(f)
	case root.IsEtcd() || root.Bool(semconv.LongRunning):
	case root.Kind == semconv.KindTrace && root.Trace().Role == kube.Foreign:
		f := newFact(otherProgramFact, root)
		f.member, f.noIO = root.Service, !strings.HasPrefix(root.Name(), "Reflector") && !strings.HasPrefix(root.Name(), "Calculate volume")
		a.tables.addRoot(root, &f)
		keep(f)
	default:
		f := factOfRequest(root)
		if Counted(root) {
			if a.totals.Requests++; f.failed {
				a.totals.Failed++
			}
			a.tables.addRoot(root, &f)
		} else if !root.Trace().Role.IsWebhook() {
			return err // its candidates stand for it
		}
		keep(f)
	}
	return err
}

func (a *Analyzer) eachFact(visit func(*fact)) error {
	return a.sorter.Merge(func(_ int, t int64) int64 { return t }, func(_ int, payload []byte) error {
		var f fact
		c := codec.Reader(string(payload))
		f.code(&c)
		visit(&f)
		return nil
	})
}

// Report judges what has been added. filtered says that traces were dropped for
// their content, so that the absence of a span proves nothing.
func (a *Analyzer) Report(summary *converter.Summary, filtered bool) (*Report, error) {
	clusters := map[string]*cluster{}
	var log incidentLog
	err := a.eachFact(func(f *fact) {
		if clusters[f.cluster] == nil {
			clusters[f.cluster] = newCluster(f.cluster, summary, filtered, &log)
		}
		clusters[f.cluster].survey(f)
	})
	if err == nil {
		err = a.eachFact(func(f *fact) { clusters[f.cluster].add(f) })
	}
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(clusters)) {
		clusters[name].closeBefore(a.end + 2*periodGap)
	}
	r := &Report{Totals: a.totals}
	if a.totals.Traces > 0 {
		r.Totals.Start, r.Totals.End = at(a.start), at(a.end)
	}
	r.Incidents, r.Findings = log.finish()
	a.tables.fill(r)
	r.Notes = notes(summary, filtered)
	r.Verdict = verdict(r, summary, filtered)
	return r, nil
}
