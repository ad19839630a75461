package converter

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/join"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/words"
)

// Summary says what a conversion read and what became of it.
type Summary struct {
	// Files counts the logs and span files, PassedOver the unrelated and binary files.
	Files, PassedOver int
	Bytes, Lines      int64
	// Unreadable counts the files that could not be read to their end, each of which is an [*InputError].
	Unreadable int
	// Stopped is set when Options.Stop ended the reading. Unread is then the
	// bytes that were left, or -1 if a pipe makes that unknown.
	Stopped bool
	Unread  int64

	// Records counts the records that describe slow work or a stall, Duplicates their extra copies.
	Records, Duplicates int
	Traces, Spans       int
	// EtcdCalls counts the etcd spans that a request could have waited for. Of those,
	// EtcdJoined went under a request and EtcdLinked got links to candidates.
	EtcdCalls, EtcdJoined, EtcdLinked int
	// SeparateBlocks counts storage and webhook blocks that were logged apart from their
	// request, and SeparateBlocksJoined those that found it.
	SeparateBlocks, SeparateBlocksJoined int

	Skipped []Skipped
	Notices []Notice
	// Coverage is empty for live input.
	Coverage []Coverage
	// History is the time that Prometheus' series cover. It is zero if there are none, or if no signals are wanted.
	History Period
	// OtherFiles holds the first thousand files that are no logs. It is empty for live input.
	OtherFiles []OtherFile
	// Inventory says which processes wrote the logs, and how each of their runs ended. It is empty for live input.
	Inventory []evidence.Instance
}

// Skipped is the records that were skipped for one reason.
type Skipped struct {
	// Code is as in [RecordError].
	Code, Reason, Advice string
	Count                int
	// First holds the first few.
	First []*RecordError
}

// Places words where the records were: the first few files and lines, and how many more there are.
func (s Skipped) Places() string {
	var places []string
	for _, e := range s.First {
		places = append(places, fmt.Sprintf("%s:%d", e.File, e.Line))
	}
	if extra := s.Count - len(places); extra > 0 {
		places = append(places, "and "+words.Number(extra)+" more")
	}
	return strings.Join(places, ", ")
}

// Coverage is the time for which one program's log has lines. Between its
// periods the log is missing, or the program was not running.
type Coverage struct {
	Cluster, Service, Instance, Version string
	File                                string
	// Audit is set for an audit log.
	Audit bool
	// Voters is the size of the etcd cluster by this log's own word, or 0.
	Voters  int
	Periods []Period
	// Records counts those of slow work, copies included.
	Records int
	// Zone says, for people, how the log's times were put in UTC.
	Zone string
}

// OtherFile is a file that is no log.
type OtherFile struct {
	File    string
	Content Content
}

// Content says what such a file holds.
type Content string

// The contents. The last three are passed over.
const (
	ContentMetrics Content = "metrics"
	// ContentHistory is metrics with times, from Prometheus.
	ContentHistory Content = "history"
	// ContentStatus is the status of pods and nodes, events, or what systemd and the kernel say of the control plane.
	ContentStatus Content = "status"
	ContentSpans  Content = "spans"
	// ContentBundleList is what hindspan collect asked for, and what came.
	ContentBundleList Content = "bundle-list"
	// ContentSpansInFolder is spans that may have been made from the logs beside them.
	ContentSpansInFolder Content = "spans-in-folder"
	ContentBinary        Content = "binary"
	ContentUnrelated     Content = "unrelated"
)

func (s *Summary) addOther(file string, content Content) {
	const most = 1000
	if len(s.OtherFiles) < most {
		s.OtherFiles = append(s.OtherFiles, OtherFile{file, content})
	}
}

// Period is a span of time.
type Period = evidence.Period

func (s *Summary) addCounts(c join.Counts) {
	s.Duplicates += c.Duplicates
	s.EtcdCalls += c.Calls
	s.EtcdJoined += c.Joined
	s.EtcdLinked += c.Linked
	s.SeparateBlocks += c.Parts
	s.SeparateBlocksJoined += c.PartsJoined
}

// describeZone words the evidence for a lane's zone.
func describeZone(lane *clock.Lane) string {
	s := lane.Stretch
	switch {
	case s == nil:
		return "in its times"
	case s.Guessed() && lane.Confirmed:
		return "from matches with another log"
	case s.Evidence == clock.Assumed && s.Guessed():
		return "assumed to be UTC"
	case s.Guessed():
		return zoneName(s.Offset) + ", from another program's lines"
	case s.IsGiven():
		return "as given"
	}
	return zoneName(s.Offset) + ", from its own lines or its wrapper"
}

func zoneName(offset int64) string {
	return time.Unix(0, 0).In(time.FixedZone("", int(offset/int64(time.Second)))).Format("-07:00")
}

func coverage(lanes []*clock.Lane) []Coverage {
	type log struct {
		given, service string
		labels         record.Labels
		identity       record.Identity
		audit          bool
	}
	index := map[log]int{}
	var all []Coverage
	var periods [][]period.Period
	for _, lane := range lanes {
		o := lane.Origin
		key := log{o.Given, o.Service, o.Labels, o.Identity, o.Audit}
		if _, known := index[key]; !known {
			index[key] = len(all)
			all = append(all, Coverage{Cluster: o.Cluster, Service: o.Service, Instance: o.InstanceName, Version: o.Version, File: o.Path, Audit: o.Audit, Voters: o.Voters})
			periods = append(periods, nil)
		}
		c := &all[index[key]]
		c.Records += lane.Records
		if c.Zone == "" || lane.Stretch != nil { // the lines that have no zone are those that need evidence
			c.Zone = describeZone(lane)
		}
		periods[index[key]] = append(periods[index[key]], lane.Periods()...)
	}
	for i := range all {
		for _, p := range period.Union(periods[i]) {
			all[i].Periods = append(all[i].Periods, Period{Start: period.At(p.Start), End: period.At(p.End)})
		}
	}
	return slices.DeleteFunc(all, func(c Coverage) bool { return len(c.Periods) == 0 })
}

func skipped(problems *record.Problems) []Skipped {
	var all []Skipped
	for flaw, count := range problems.Counts {
		if count == 0 {
			continue
		}
		text := record.FlawTexts[flaw]
		s := Skipped{Code: text.Code, Reason: text.Reason, Advice: text.Advice, Count: count}
		for _, p := range problems.Examples[flaw] {
			s.First = append(s.First, &RecordError{File: p.File, Line: p.Line, Code: s.Code, Reason: s.Reason})
		}
		slices.SortStableFunc(s.First, func(a, b *RecordError) int {
			return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
		})
		all = append(all, s)
	}
	return all
}
