package converter

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/join"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/period"
)

// Notice is something that a person should know about the input, such as an assumed zone.
type Notice struct {
	// File is the file that it concerns, or the first of several. It may be empty.
	File string
	// Text is for people and may change. Code is for programs and will not.
	Text string
	Code NoticeCode
	// IsReassuring is set if it only explains why a log that was read has nothing slow in it.
	IsReassuring bool
}

// String words the notice with its file.
func (n Notice) String() string {
	if n.File == "" {
		return n.Text
	}
	return n.File + ": " + n.Text
}

// NoticeCode says what a notice is about. More will be added.
type NoticeCode string

// The codes.
const (
	NoticeNotALog            NoticeCode = "not-a-log"
	NoticeSpanFilePassedOver NoticeCode = "span-file-passed-over"
	NoticeClockMoved         NoticeCode = "clock-moved"
	NoticeZoneAssumed        NoticeCode = "zone-assumed"
	NoticeBadMetrics         NoticeCode = "bad-metrics"
	NoticeHistoryIncomplete  NoticeCode = "history-incomplete"
	NoticeUndatedKernelLog   NoticeCode = "undated-kernel-log"
	NoticeNotCollected       NoticeCode = "not-collected"
	NoticeNotRead            NoticeCode = "not-read"
	NoticeInputEnded         NoticeCode = "input-ended"
	NoticeEmptyLog           NoticeCode = "empty-log"
	NoticeYearAssumed        NoticeCode = "year-assumed"
	NoticeUnknownProgram     NoticeCode = "unknown-program"
	NoticeZoneDoubtful       NoticeCode = "zone-doubtful"
	NoticeFailuresUnplaced   NoticeCode = "failures-unplaced"
	NoticeNoTraces           NoticeCode = "no-traces"
	NoticeNoOverlap          NoticeCode = "no-overlap"
	NoticeOverloaded         NoticeCode = "overloaded"
)

func (s *Summary) note(code NoticeCode, file, text string) {
	s.Notices = append(s.Notices, Notice{File: file, Text: text, Code: code})
}

// noteOnce adds a notice unless its text has been said of another file.
func (s *Summary) noteOnce(code NoticeCode, file, text string) {
	if !slices.ContainsFunc(s.Notices, func(n Notice) bool { return n.Text == text }) {
		s.Notices = append(s.Notices, Notice{file, text, code, text == quickEtcd})
	}
}

// passOver tells of a file that was named, but has no line that we know.
func (s *Summary) passOver(file string, binary bool) {
	text := "no line of an etcd, Kubernetes or audit log was found here"
	if binary {
		text += "; it is not text, or it is UTF-16 without a byte-order mark, which iconv can convert"
	}
	s.PassedOver++
	s.note(NoticeNotALog, file, text)
}

// signed words an offset, without the zero minutes and seconds that Go prints: +2h, -5h30m, +250ms.
func signed(offset int64) string {
	text := time.Duration(offset).String()
	if offset%stamp.Minute == 0 {
		text = strings.TrimSuffix(text, "0s")
	}
	if offset%stamp.Hour == 0 {
		text = strings.TrimSuffix(text, "0m")
	}
	if offset > 0 {
		return "+" + text
	}
	return text
}

func (s *Summary) noteCorrections(corrections []clock.Correction) {
	const shown = 10
	for _, c := range corrections[:min(len(corrections), shown)] {
		var text string
		switch {
		case c.Skew == 0:
			text = fmt.Sprintf("its times have no zone; moved them by %s", signed(c.Zone))
		case c.Zone == 0:
			text = fmt.Sprintf("its clock is offset from the API server's; moved its times by %s", signed(c.Skew))
		default:
			text = fmt.Sprintf("its times have no zone and its clock is offset; moved them by %s and %s", signed(c.Zone), signed(c.Skew))
		}
		s.note(NoticeClockMoved, c.Origin.Given, fmt.Sprintf("%s, as %d matching records show", text, c.Matches))
	}
	if len(corrections) > shown {
		s.note(NoticeClockMoved, "", fmt.Sprintf("moved the times of %d more logs", len(corrections)-shown))
	}
}

func (s *Summary) noteAssumedYears(lanes []*clock.Lane) {
	for _, lane := range lanes {
		if periods := lane.Periods(); len(periods) > 0 {
			year := period.At(periods[len(periods)-1].End).Year()
			s.noteOnce(NoticeYearAssumed, lane.Origin.Given, fmt.Sprintf("nothing in the input gives a year, so it was taken to be %d; --year sets it", year))
		}
	}
}

func (s *Summary) noteGuessedZones(lanes []*clock.Lane) {
	for _, lane := range lanes {
		isGuess := lane.Stretch != nil && lane.Stretch.Guessed() && !lane.Confirmed
		switch {
		case !isGuess || lane.Records == 0:
		case lane.Stretch.Evidence == clock.Assumed:
			s.noteOnce(NoticeZoneAssumed, lane.Origin.Given, "times without a zone were taken as UTC; if that is wrong, pass --timezone")
		case lane.Stretch.Doubtful:
			s.noteOnce(NoticeZoneDoubtful, lane.Origin.Given,
				"the zone changes within this log, and not every line shows on which side it lies; pass --timezone with the zone's name")
		}
	}
}

// noteUnplaced tells of the failures that have no span to show on.
func (s *Summary) noteUnplaced(c join.Counts) {
	if first := c.FirstUnplaced; first != nil {
		s.note(NoticeFailuresUnplaced, first.Origin.Given, fmt.Sprintf(
			"time-outs or failed webhook calls whose requests are not in these logs: %d, the first on line %d; the audit log has such requests", c.Unplaced, first.Line))
	}
}

// noteDoubtfulZone tells of requests that came out twice, as they do when a given zone parts them from their audit events.
func (s *Summary) noteDoubtfulZone(c join.Counts) {
	if c.RepeatedIDs > 0 {
		s.note(NoticeZoneDoubtful, "", fmt.Sprintf(
			"audit ids that occur at two different times: %d; if --timezone is wrong those requests count twice, so try without it", c.RepeatedIDs))
	}
}

// noteSilences explains each component whose log has no trace records, so that silence is not taken for health.
func (s *Summary) noteSilences(lanes []*clock.Lane) {
	type process struct{ cluster, name string }
	type file struct{ given, service string }
	hasControlPlane := slices.ContainsFunc(lanes, func(lane *clock.Lane) bool { return kube.IsControlPlane(lane.Origin.Service) })
	tracedProcesses, tracedFiles, hasRecords := map[process]bool{}, map[file]bool{}, map[process]bool{}
	audited := map[string]bool{}
	for _, lane := range lanes {
		o := lane.Origin
		audited[o.Cluster] = audited[o.Cluster] || o.Audit
		hasRecords[process{o.Cluster, o.Process}] = hasRecords[process{o.Cluster, o.Process}] || lane.Requests > 0
		if lane.Traces > 0 {
			tracedProcesses[process{o.Cluster, o.Process}] = true
			tracedFiles[file{o.Given, o.Service}] = true
		}
	}
	for _, lane := range lanes {
		o := lane.Origin
		traced := tracedProcesses[process{o.Cluster, o.Process}] || tracedFiles[file{o.Given, o.Service}]
		if traced || o.Audit || o.Status || o.Bystander || audited[o.Cluster] && o.Service == attr.APIServer {
			continue
		}
		if o.Service == attr.UnknownService && !hasControlPlane {
			s.noteOnce(NoticeUnknownProgram, o.Given, "nothing shows these klog lines to be the API server's; if they are, name the file kube-apiserver.log or include its start")
		}
		if text := silence(o, lane.Stretch != nil, hasRecords[process{o.Cluster, o.Process}]); text != "" {
			s.noteOnce(NoticeNoTraces, o.Given, text)
		}
	}
}

const quickEtcd = "no etcd trace records: no request took 100 ms in the time that this log covers, or the log was filtered or is above level info"

func silence(o *record.Origin, textLog, hasRecords bool) string {
	const firstWithoutBlocks, firstWithTraces = 31, 5
	minor := kube.Minor(o.Version)
	switch {
	case o.Service == attr.APIServer && hasRecords: // request lines
		return ""
	case o.Service == attr.Etcd && hasRecords && minor >= firstWithTraces:
		return "" // a follower logs no trace of the writes that it applies
	case o.Service == attr.Etcd && hasRecords && !textLog:
		return "etcd's slow requests have no steps, since its log has no trace records; etcd 3.4 needs --logger=zap for them, and 3.3 has none"
	case o.Service == attr.Etcd && textLog && minor < firstWithTraces:
		return "etcd's text log has no trace records, so its slow requests have no steps; etcd 3.4 needs --logger=zap for them, and 3.3 has none"
	case o.Service == attr.Etcd:
		return quickEtcd
	case o.Service != attr.APIServer:
		return ""
	case minor >= firstWithoutBlocks:
		return "no Trace blocks, which does not show health: Kubernetes 1.31+ prints them only at -v=2. Add the audit log if there is one. " + kube.HowToShowRequests
	case minor > 0:
		return "no Trace blocks: no request took 500 ms in the time that this log covers, or the log was filtered"
	}
	return "no Trace blocks: no request took 500 ms, or this is Kubernetes 1.31+, which prints them only at -v=2. Add the audit log if there is one. " + kube.HowToShowRequests
}

func (s *Summary) noteNoOverlap(lanes []*clock.Lane) {
	if s.EtcdJoined+s.EtcdLinked > 0 {
		return
	}
	api, etcd := map[string][]period.Period{}, map[string][]period.Period{}
	for _, lane := range lanes {
		switch o := lane.Origin; {
		case o.Bystander:
		case o.Service == attr.Etcd:
			etcd[o.Cluster] = append(etcd[o.Cluster], lane.Periods()...)
		case o.Service == attr.APIServer:
			api[o.Cluster] = append(api[o.Cluster], lane.Periods()...)
		}
	}
	for _, cluster := range slices.Sorted(maps.Keys(api)) {
		ofAPI, ofEtcd := period.Union(api[cluster]), period.Union(etcd[cluster])
		if len(ofAPI) > 0 && len(ofEtcd) > 0 && !near(ofAPI, ofEtcd) {
			s.note(NoticeNoOverlap, "", fmt.Sprintf(
				"the API server's and etcd's logs do not overlap in time, so nothing could be joined: the API server's cover %s, etcd's %s", extent(ofAPI), extent(ofEtcd)))
			return
		}
	}
}

// near reports whether any period of a comes close to one of b.
func near(a, b period.List) bool {
	const margin = 8 * stamp.Second
	return slices.ContainsFunc(a, func(p period.Period) bool {
		later := b.From(p.Start - margin)
		return len(later) > 0 && later[0].Start <= p.End+margin
	})
}

func extent(periods []period.Period) string {
	format := func(t int64) string { return period.At(t).Format(time.RFC3339) }
	text := format(periods[0].Start) + " to " + format(periods[len(periods)-1].End)
	if len(periods) > 1 {
		text += " with gaps"
	}
	return text
}
