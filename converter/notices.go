package converter

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/join"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/internal/base/attr"
)

// describeLogs adds what is known of the logs as a whole: what they cover, their clocks, and their silences.
func (s *Summary) describeLogs(lanes []*clock.Lane, offsets clock.Offsets) {
	s.Coverage = coverage(lanes)
	s.noteClocks(lanes, offsets)
	s.noteSilences(lanes)
	s.noteNoOverlap(lanes)
}

func coverage(lanes []*clock.Lane) []Coverage {
	type key struct {
		given, service string
		labels         record.Labels
		identity       record.Identity
		audit          bool
	}
	index := map[key]int{}
	var all []Coverage
	var periods [][]clock.Period
	for _, lane := range lanes {
		o := lane.Origin
		k := key{o.Given, o.Service, o.Labels, o.Identity, lane.Audit}
		at, ok := index[k]
		if !ok {
			at, index[k] = len(all), len(all)
			all = append(all, Coverage{Cluster: o.Cluster, Service: o.Service, Instance: o.InstanceName(), Version: o.Version, File: o.Path, Audit: lane.Audit, Voters: o.Voters})
			periods = append(periods, nil)
		}
		periods[at] = append(periods[at], lane.Periods()...)
	}
	for i := range all {
		for _, p := range clock.Union(periods[i], 0) {
			all[i].Periods = append(all[i].Periods, Period{time.Unix(0, p.Start).UTC(), time.Unix(0, p.End).UTC()})
		}
	}
	return slices.DeleteFunc(all, func(c Coverage) bool { return len(c.Periods) == 0 })
}

func signed(d int64) string {
	text := time.Duration(d).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(strings.TrimSuffix(text, "0s"), "h0m")
		if !strings.HasSuffix(text, "m") {
			text += "h"
		}
	}
	if d > 0 {
		return "+" + text
	}
	return text
}

func (s *Summary) noteClocks(lanes []*clock.Lane, offsets clock.Offsets) {
	const shown = 10
	var notices []Notice
	for _, c := range offsets.Corrections {
		var text string
		switch {
		case c.Skew == 0:
			text = fmt.Sprintf("its times have no zone; moved them by %s", signed(c.Zone))
		case c.Zone == 0:
			text = fmt.Sprintf("its clock is offset from the API server's; moved its times by %s", signed(c.Skew))
		default:
			text = fmt.Sprintf("its times have no zone and its clock is offset; moved them by %s and %s", signed(c.Zone), signed(c.Skew))
		}
		notices = append(notices, Notice{c.Origin.Given, fmt.Sprintf("%s, as %d matching records show", text, c.Matches)})
	}
	if len(notices) > shown {
		notices = append(notices[:shown], Notice{Text: fmt.Sprintf("moved the times of %d more logs", len(notices)-shown)})
	}
	s.Notices = append(s.Notices, notices...)
	told := map[string]bool{}
	for _, lane := range lanes {
		var text string
		switch z := lane.Stretch; {
		case z == nil || !z.Guessed() || offsets.Confirmed[lane] || lane.Records == 0:
		case z.Evidence == clock.Assumed:
			text = "times without a zone were taken as UTC; if that is wrong, pass --timezone"
		case z.Doubtful:
			text = "the zone changes within this log, and not every line shows on which side it lies; pass --timezone with the zone's name"
		}
		if text != "" && !told[text] {
			told[text], s.Notices = true, append(s.Notices, Notice{lane.Origin.Given, text})
		}
	}
}

// noteUnplaced tells of the failures that have no span to show on.
func (s *Summary) noteUnplaced(c join.Counts) {
	if first := c.FirstUnplaced; first != nil {
		s.Notices = append(s.Notices, Notice{first.Origin.Given, fmt.Sprintf(
			"time-outs or failed webhook calls whose requests are not in these logs: %d, the first on line %d; the audit log has such requests", c.Unplaced, first.Line)})
	}
}

// noteDoubtfulZone tells of requests that came out twice, as they do when a given zone parts them from their audit events.
func (s *Summary) noteDoubtfulZone(c join.Counts) {
	if c.RepeatedIDs > 0 {
		s.Notices = append(s.Notices, Notice{Text: fmt.Sprintf(
			"audit ids that occur at two different times: %d; if --timezone is wrong those requests count twice, so try without it", c.RepeatedIDs)})
	}
}

// noteSilences explains each component whose log has no trace records, so that silence is not taken for health.
func (s *Summary) noteSilences(lanes []*clock.Lane) {
	type process struct{ cluster, name string }
	traced, told := map[process]bool{}, map[string]bool{}
	for _, lane := range lanes {
		if lane.Traces > 0 {
			traced[process{lane.Origin.Cluster, lane.Origin.Process}] = true
			traced[process{lane.Origin.Given, lane.Origin.Service}] = true
		}
	}
	for _, lane := range lanes {
		o := lane.Origin
		if traced[process{o.Cluster, o.Process}] || traced[process{o.Given, o.Service}] || lane.Audit || o.Service == attr.UnknownService && len(traced) > 0 {
			continue
		}
		if text := silence(o, lane.Stretch != nil); text != "" && !told[text] {
			told[text] = true
			s.Notices = append(s.Notices, Notice{o.Given, text})
		}
	}
}

func silence(o *record.Origin, textLog bool) string {
	parts := strings.Split(o.Version+"..", ".")
	minor, _ := strconv.Atoi(parts[1])
	switch {
	case o.Service == attr.Etcd && textLog:
		return "etcd's text log has no trace records, so its slow requests have no steps; etcd 3.4 needs --logger=zap for them, and 3.3 has none"
	case o.Service == attr.Etcd:
		return "no etcd trace records: no request took 100 ms in the time that this log covers, or the log was filtered or is above level info"
	case o.Service != attr.APIServer && o.Service != attr.UnknownService:
		return ""
	case minor >= 31:
		return "no Trace blocks, which does not show health: Kubernetes 1.31+ prints them only at -v=2; the audit log is the alternative"
	case minor > 0:
		return "no Trace blocks: no request took 500 ms in the time that this log covers, or the log was filtered"
	}
	return "no Trace blocks: no request took 500 ms, or this is Kubernetes 1.31+, which prints them only at -v=2; the audit log is the alternative"
}

func (s *Summary) noteNoOverlap(lanes []*clock.Lane) {
	if s.EtcdJoined+s.EtcdLinked > 0 {
		return
	}
	type sides struct{ api, etcd []clock.Period }
	byCluster := map[string]*sides{}
	var clusters []string
	for _, lane := range lanes {
		c := byCluster[lane.Origin.Cluster]
		if c == nil {
			c = &sides{}
			byCluster[lane.Origin.Cluster], clusters = c, append(clusters, lane.Origin.Cluster)
		}
		switch lane.Origin.Service {
		case attr.Etcd:
			c.etcd = append(c.etcd, lane.Periods()...)
		case attr.APIServer:
			c.api = append(c.api, lane.Periods()...)
		}
	}
	for _, cluster := range clusters {
		api, etcd := clock.Union(byCluster[cluster].api, 0), clock.Union(byCluster[cluster].etcd, 0)
		if len(api) > 0 && len(etcd) > 0 && !near(api, etcd) {
			s.Notices = append(s.Notices, Notice{Text: fmt.Sprintf(
				"the API server's and etcd's logs do not overlap in time, so nothing could be joined: the API server's cover %s, etcd's %s", extent(api), extent(etcd))})
			return
		}
	}
}

func near(a, b []clock.Period) bool {
	for _, p := range a {
		at, _ := slices.BinarySearchFunc(b, p.Start-join.Window/8, func(q clock.Period, t int64) int { return cmp.Compare(q.End, t) })
		if at < len(b) && b[at].Start <= p.End+join.Window/8 {
			return true
		}
	}
	return false
}

func extent(periods []clock.Period) string {
	format := func(t int64) string { return time.Unix(0, t).UTC().Format(time.RFC3339) }
	text := format(periods[0].Start) + " to " + format(periods[len(periods)-1].End)
	if len(periods) > 1 {
		text += " with gaps"
	}
	return text
}
