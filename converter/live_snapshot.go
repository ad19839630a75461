package converter

import (
	"cmp"
	"encoding/json"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter/internal/emit"
	"github.com/hindspan/hindspan/converter/internal/join"
	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/scan"
	"github.com/hindspan/hindspan/evidence"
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
		for _, r := range requests.Waiting(c.clocks[cluster].Now.UnixNano(), p.inventory.EndOfAuditLog) {
			held = append(held, join.Alone(r))
		}
	}
	s.Held = emit.Traces(held)
	return s
}

func (c *Converter) readClock(cluster string, s *liveSource) {
	newest, arrived := s.stream.File.Newest()
	if newest == 0 {
		return
	}
	later := func(t time.Time, nanos int64) time.Time {
		if other := time.Unix(0, nanos).UTC(); other.After(t) {
			return other
		}
		return t
	}
	old := c.clocks[cluster]
	c.clocks[cluster] = tap.Clock{Newest: later(old.Newest, newest), Now: later(old.Now, newest+c.now-cmp.Or(arrived, c.now))}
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
