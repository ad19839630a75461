package converter

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter/internal/emit"
	"github.com/hindspan/hindspan/converter/internal/join"
	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/scan"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/tap"
)

// Snapshot is what a live [Converter] knows of one cluster, beyond what it has handed over.
// A diagnosis needs it, since an etcd record can be held for a minute, and a log's coverage leaves only when the log ends.
type Snapshot struct {
	Cluster   string
	Inventory []evidence.Instance
	// Coverage has a signal of the kind [evidence.Covered] for each period of each log.
	Coverage []evidence.Signal
	// Held has the etcd records and stalls that are still waiting, and the requests that have long had no answer.
	// They will be handed over later, perhaps in another form, so they are not for a backend.
	Held ptrace.Traces
}

// Snapshot describes a cluster as of the last [Converter.Advance].
func (c *Converter) Snapshot(cluster string) Snapshot {
	p := c.pipeline
	s := Snapshot{Cluster: cluster, Inventory: p.inventory.InstancesOf(cluster)}
	for _, r := range p.inventory.Coverage(cluster) {
		s.Coverage = append(s.Coverage, emit.Signal(r))
	}
	var held []layout.Tree
	if engine := p.joins[cluster]; engine != nil {
		held = engine.Preview()
	}
	if requests := p.requests[cluster]; requests != nil {
		for _, r := range requests.Waiting(func(o *record.Origin) int64 { return c.auditLogOf(o).Now(period.At(c.now)).UnixNano() }, p.inventory.EndOfAuditLog) {
			held = append(held, join.Alone(r))
		}
	}
	s.Held = emit.Traces(held)
	return s
}

// readClocks notes how far each log has come. Of a log's files, the one that had a line last counts, and of those the one that is nearest to the present.
func (c *Converter) readClocks() {
	c.logs = map[string][]tap.Log{}
	for _, key := range c.sourceKeys() {
		for _, l := range c.sources[key].stream.File.Logs() {
			own := c.logs[key.cluster]
			at := slices.IndexFunc(own, func(other tap.Log) bool { return other.Process() == l.Process() && other.Audit == l.Audit })
			switch {
			case at < 0:
				c.logs[key.cluster] = append(own, l)
			case cmp.Or(l.Arrived.Compare(own[at].Arrived), cmp.Compare(own[at].Arrived.Sub(own[at].Newest).Abs(), l.Arrived.Sub(l.Newest).Abs())) > 0:
				own[at] = l
			}
		}
	}
}

// auditLogOf returns that of a request's API server. If that has no time yet, it is taken to be on time.
func (c *Converter) auditLogOf(o *record.Origin) *tap.Log {
	for n, l := range c.logs[o.Cluster] {
		if l.Audit && l.Instance == o.InstanceName {
			return &c.logs[o.Cluster][n]
		}
	}
	return &tap.Log{Newest: period.At(c.now), Arrived: period.At(c.now)}
}

// answeredUntil returns the time up to which an API server's audit log would have shown an answer.
//
// If the log has stopped, either its server has or its agent has. Another log of that node that goes on shows it to
// be the server. With no such log, that is taken to be so once the silence is longer than an agent's restart.
func (c *Converter) answeredUntil(o *record.Origin) int64 {
	const longestPause, longestOutage = 10 * time.Second, 3 * time.Minute
	audit, now := c.auditLogOf(o), period.At(c.now)
	until, silence := audit.Newest, now.Sub(audit.Arrived)
	if silence >= longestOutage {
		return audit.Now(now).UnixNano()
	}
	for _, l := range c.logs[o.Cluster] {
		if silence >= longestPause && l.Node == audit.Node && l.Newest.After(until) && l.Arrived.Sub(audit.Arrived) >= longestPause {
			until = l.Newest
		}
	}
	return until.UnixNano()
}

// rememberedSource is stored, so its fields keep their names.
type rememberedSource struct {
	ID string
	scan.Memory
	Seen int64
}

func (c *Converter) remember() ([]byte, error) {
	all := []rememberedSource{}
	for _, key := range c.sourceKeys() {
		s := c.sources[key]
		all = append(all, rememberedSource{key.id, s.stream.Remember(), s.seen})
	}
	return json.Marshal(all)
}

func (c *Converter) recall(remembered []byte) error {
	var all []rememberedSource
	if err := json.Unmarshal(remembered, &all); err != nil {
		return err
	}
	for _, s := range all {
		c.sources[sourceKey{s.Source.Cluster, s.ID}] = &liveSource{stream: c.pipeline.scanner.Resume(s.Memory), seen: s.Seen}
	}
	return nil
}
