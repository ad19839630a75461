package clock

import (
	"testing"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/attr"
)

const (
	second = stamp.Second
	epoch  = 1_780_000_000 * second
	skew   = 7 * second
)

// pairOfLogs is an API server's lane and an etcd member's.
type pairOfLogs struct {
	api, etcd *Lane
	requests  int
}

func newPair() *pairOfLogs {
	lane := func(service string) *Lane { return &Lane{Origin: &record.Origin{Service: service, Process: service}} }
	return &pairOfLogs{api: lane(attr.APIServer), etcd: lane(attr.Etcd)}
}

// add adds requests, a minute apart, whose calls etcd logs earlier by offset. Unless matching is set, the two sides have different keys.
func (p *pairOfLogs) add(count int, offset int64, matching bool) {
	for range count {
		p.requests++
		wait := Anchor{Name: uint64(p.requests), Start: epoch + int64(p.requests)*stamp.Minute, Duration: second}
		call := Anchor{Name: wait.Name, Start: wait.Start + stamp.Millisecond - offset, Duration: second - 2*stamp.Millisecond}
		if !matching {
			call.Name += 1 << 32
		}
		p.api.anchors = append(p.api.anchors, wait)
		p.etcd.anchors = append(p.etcd.anchors, call)
	}
}

func TestAnOffsetIsAppliedOnlyWhenChanceIsRuledOut(t *testing.T) {
	for name, test := range map[string]struct {
		build func(*pairOfLogs)
		want  int64
	}{
		"three matches":                   {func(p *pairOfLogs) { p.add(3, skew, true) }, skew},
		"two are too few":                 {func(p *pairOfLogs) { p.add(2, skew, true) }, 0},
		"a clear lead over another":       {func(p *pairOfLogs) { p.add(8, skew, true); p.add(4, -skew, true) }, skew},
		"another offset nearly as good":   {func(p *pairOfLogs) { p.add(6, skew, true); p.add(5, -skew, true) }, 0},
		"a third of what could match":     {func(p *pairOfLogs) { p.add(4, skew, true); p.add(8, skew, false) }, skew},
		"a tenth of what could match":     {func(p *pairOfLogs) { p.add(4, skew, true); p.add(36, skew, false) }, 0},
		"times that fit are left alone":   {func(p *pairOfLogs) { p.add(9, 0, true) }, 0},
		"more than any skew":              {func(p *pairOfLogs) { p.add(9, 40*second, true) }, 0},
		"a zone, between logs with zones": {func(p *pairOfLogs) { p.add(9, stamp.Hour, true) }, 0},
		"logs of two clusters":            {func(p *pairOfLogs) { p.add(9, skew, true); p.etcd.Origin.Cluster = "other" }, 0},
	} {
		p := newPair()
		test.build(p)
		Estimate([]*Lane{p.api, p.etcd})
		if stamp.Abs(p.etcd.Moved-test.want) > fit || p.api.Moved != 0 {
			t.Errorf("%s: moved etcd by %d and the API server by %d, want %d and 0", name, p.etcd.Moved, p.api.Moved, test.want)
		}
	}
}

func TestAZoneMovesTheLogThatHasNone(t *testing.T) {
	p := newPair()
	p.api.Stretch = NewWall(nil).current()
	p.add(5, 2*stamp.Hour, true)
	Estimate([]*Lane{p.api, p.etcd})
	if p.api.Moved != -2*stamp.Hour || p.etcd.Moved != 0 {
		t.Errorf("moved the API server by %d and etcd by %d", p.api.Moved, p.etcd.Moved)
	}
}

func TestAWrappersDelayIsNoZone(t *testing.T) {
	for ahead, isZone := range map[int64]bool{5*stamp.Hour + 30*stamp.Minute: true, -8 * stamp.Hour: true, -15 * stamp.Minute: false, -30 * stamp.Minute: false} {
		at, stretch := NewWall(nil).Place(stamp.Time{Nanos: epoch + ahead, Form: stamp.Local}, stamp.Time{Nanos: epoch, Form: stamp.Epoch})
		if resolved := stretch == nil && at == epoch; resolved != isZone {
			t.Errorf("a clock that is %d min ahead of its wrapper: taken for a zone = %v", ahead/stamp.Minute, resolved)
		}
	}
}
