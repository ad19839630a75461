// Package live diagnoses logs while they are written, for --follow --explain and for the connector.
//
// There is no second diagnosis here. Every few seconds, each cluster's recent facts are judged
// by the same detectors as a report's, from scratch. Each judgement gives a fresh list of incidents,
// so this package follows them from one list to the next: an incident keeps its id while it
// overlaps its earlier self, whatever its cause has become.
//
// An announcement can be corrected, but a span cannot. So an incident is announced early, and its
// spans are sent only when no more evidence is expected: when it has ended or, for a long one,
// when a piece of it is old enough. Facts are forgotten only once their spans have been sent.
//
// The caller's clock says when to judge. The logs' own say whether an incident is news, and when it is over: see clock.go.
package live

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/tap"
)

const (
	judgeEvery = 5 * time.Second
	// idleEvery is for when no trouble has come since. Quiet lines can still clear a suspect, or end a restart.
	idleEvery = 30 * time.Second
	// patience is how long after its start an incident is announced. By then most planned restarts have shown themselves.
	patience = 15 * time.Second
	// Settling is how long evidence may take to come. A request can last a minute, and is logged only at its end.
	Settling = 75 * time.Second
	// longestPiece is how much of a long incident is kept before its spans are sent.
	longestPiece = 5 * time.Minute
	cutEvery     = time.Minute
	// leadIn is how much is kept before an incident, for what set it off.
	leadIn = 30 * time.Second
	// Reach is the greatest age of a fact whose spans are still to be sent.
	Reach = longestPiece + cutEvery + leadIn
	// mostFacts bounds a cluster's memory. Past it the oldest facts are settled early.
	mostFacts = 8192
)

// Diagnosis follows the incidents of all clusters. It is not safe for concurrent use.
type Diagnosis struct {
	// Send takes the cause spans and the incidents' traces.
	Send converter.Consumer
	// Announce is told of each incident that needs action.
	Announce func(Event)
	// Explained, if set, is told how much time of slow requests each settled incident accounts for.
	Explained func(cluster string, cause diagnosis.Cause, slowTime time.Duration)
	// Prepare, if set, does to a snapshot what was done to the traces and the signals, such as redacting them.
	Prepare func(*converter.Snapshot)
	// Tap must be in the options of the converter.
	Tap *tap.Tap[converter.Snapshot]

	window   *diagnosis.Window
	clusters map[string]*cluster
	// changes counts the changes to what Save returns.
	changes int
}

// New returns a Diagnosis. Set its Send and Announce.
func New(options diagnosis.Options, source *tap.Tap[converter.Snapshot]) *Diagnosis {
	return &Diagnosis{Tap: source, window: diagnosis.NewWindow(options), clusters: map[string]*cluster{}}
}

func (d *Diagnosis) of(name string) *cluster {
	if d.clusters[name] == nil {
		d.clusters[name] = &cluster{Name: name, of: d}
	}
	return d.clusters[name]
}

// AddTraces takes whole traces, and leaves them as they are.
func (d *Diagnosis) AddTraces(ctx context.Context, traces ptrace.Traces) error {
	encoded, err := new(ptrace.ProtoMarshaler).MarshalTraces(traces)
	if err != nil {
		return err
	}
	return d.AddEncoded(ctx, traces, encoded)
}

// AddEncoded is AddTraces for a caller that also has them in OTLP's protobuf, and will not change that.
func (d *Diagnosis) AddEncoded(ctx context.Context, traces ptrace.Traces, encoded []byte) error {
	d.keep(traces, encoded)
	return d.window.AddTraces(ctx, traces)
}

// AddSignals takes signals.
func (d *Diagnosis) AddSignals(ctx context.Context, signals []evidence.Signal) error {
	for i := range signals {
		d.of(signals[i].Source.Cluster) // a pipe can bring a crash and end between two ticks, and then has no log to show
	}
	return d.window.AddSignals(ctx, signals)
}

// Advance does what is due. Call it after each of the converter's own. If isLast, all incidents end.
func (d *Diagnosis) Advance(ctx context.Context, now time.Time, isLast bool) error {
	logs := d.Tap.Logs()
	for name := range logs {
		d.of(name)
	}
	for _, name := range slices.Sorted(maps.Keys(d.clusters)) {
		c := d.clusters[name]
		snapshot := sync.OnceValue(func() converter.Snapshot { return d.snapshot(name) })
		c.now, c.logs = now, logs[name]
		if err := c.advance(ctx, snapshot, isLast); err != nil {
			return err
		}
		if len(c.logs) == 0 && len(c.Open) == 0 && d.window.Len(name) == 0 {
			d.window.Remove(name)
			delete(d.clusters, name)
		}
	}
	return nil
}

func (d *Diagnosis) snapshot(cluster string) converter.Snapshot {
	s := d.Tap.Snapshot(cluster)
	if d.Prepare != nil {
		d.Prepare(&s)
	}
	return s
}

// Active returns the incidents that have been announced, and still need action.
func (d *Diagnosis) Active() (all []Incident) {
	for _, name := range slices.Sorted(maps.Keys(d.clusters)) {
		for _, i := range d.clusters[name].Open {
			if i.IsAnnounced && i.ActionNeeded {
				all = append(all, *i)
			}
		}
	}
	return all
}

// Changes grows whenever there is something new to [Diagnosis.Save].
func (d *Diagnosis) Changes() int { return d.changes }

// Save returns the incidents that are known, so that they keep their ids through a restart and no span is sent twice. It holds no facts.
func (d *Diagnosis) Save() ([]byte, error) {
	all := []*cluster{}
	for _, name := range slices.Sorted(maps.Keys(d.clusters)) {
		all = append(all, d.clusters[name])
	}
	return json.Marshal(all)
}

// Restore takes what another's Save returned. Then add the last [Reach] of traces and signals again, calling [Diagnosis.DropSettled] as they come.
func (d *Diagnosis) Restore(saved []byte) error {
	var all []*cluster
	if err := json.Unmarshal(saved, &all); err != nil {
		return err
	}
	for _, c := range all {
		c.of, d.clusters[c.Name] = d, c
	}
	return nil
}

// DropSettled forgets the facts whose spans have been sent.
func (d *Diagnosis) DropSettled() {
	for _, c := range d.clusters {
		if !c.Cut.IsZero() {
			c.forget(c.Cut)
		}
	}
}
