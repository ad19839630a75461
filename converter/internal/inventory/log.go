package inventory

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/converter/internal/unwrap"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/period"
)

// mostMarks bounds what is kept of one log's starts and stops. Past it the older half is forgotten.
const mostMarks = 4096

// log is what is known of one origin.
type log struct {
	origin  *record.Origin
	cluster *cluster
	// place is equal for the rotated files of one log.
	place string
	lanes []*clock.Lane
	marks []mark
	// isUsed is set once a record depends on the origin, whose identity must then stay as it is.
	isUsed bool
	// hasProof is set once the latest start has been followed by work, and hasComplained once it has been by a warning.
	hasProof, hasComplained bool
	started                 int64
	// records samples the ids of its slow work, and requests the audit ids of its slow requests.
	records, requests sample
	// peers holds the ids of the etcd members that it speaks of.
	peers []string
	// storesKubernetes is set for an etcd whose keys are Kubernetes'.
	storesKubernetes bool
	zone             int64
	hasZone          bool
	instance         *instance
}

// mark is a line about the life of a process.
type mark struct {
	kind evidence.Kind
	lane *clock.Lane
	at   int64
	line int
	// text is a signal's message, about its subject, and amount its amount.
	text, about string
	amount      int64
}

// worked and complained are marks that no signal stands for: the first work after a start, and the first warning.
const worked, complained evidence.Kind = "worked", "complained"

// note takes what a record shows of its writer.
func (l *log) note(lane *clock.Lane, r *record.Record) {
	l.isUsed = l.isUsed || r.Kind != record.KindEvent
	if r.IsSlowWork() {
		lane.Records++
		if r.Event == nil {
			lane.Requests++
		}
		l.noteSlowWork(lane, r)
	}
	// A member replays old changes of membership as it starts, but takes new ones only once it is part of a quorum.
	isChange := r.Signal() == evidence.MemberAdded || r.Signal() == evidence.MemberRemoved && r.End()-l.started >= startUp
	if !l.hasProof && (isChange || showsWork(r)) {
		l.hasProof = true
		l.mark(mark{kind: worked, lane: lane, at: r.End()})
	}
	if r.Event != nil {
		l.noteEvent(lane, r)
	}
}

func (l *log) noteSlowWork(lane *clock.Lane, r *record.Record) {
	switch {
	case r.Block != nil:
		lane.Traces++
		l.records.add(r.ID)
		_, id, _ := strings.Cut(r.Block.Fields, "audit-id:")
		id, _, _ = strings.Cut(id, ",")
		l.noteRequest(id)
	case r.Request != nil:
		l.records.add(r.ID)
		l.noteRequest(r.Request.AuditID)
	case r.Etcd != nil:
		if r.Kind == record.KindEtcdTrace {
			lane.Traces++
			l.records.add(r.ID)
		}
		l.storesKubernetes = l.storesKubernetes || hasKubernetesKey(r.Etcd.Detail) || hasKubernetesKey(r.Etcd.Request)
	}
}

func hasKubernetesKey(text string) bool {
	return strings.Contains(text, "/registry/") || strings.Contains(text, "/kubernetes.io/")
}

func (l *log) noteRequest(auditID string) {
	if auditID != "" {
		l.requests.add(uint64(record.Hash(0).Text(auditID)))
	}
}

// showsWork reports what only a process does that has finished its start. A log may lack the line that says so.
func showsWork(r *record.Record) bool {
	if e := r.Event; e != nil {
		return e.Signal == evidence.Compacted || e.Type == record.Compaction || e.Type == record.LeaderElected
	}
	return r.Block != nil || r.Calls != nil || r.SQL != nil
}

func (l *log) noteEvent(lane *clock.Lane, r *record.Record) {
	const mostPeers = 64
	e := r.Event
	m := mark{kind: e.Signal, lane: lane, at: r.End(), line: r.Line, amount: e.Amount}
	switch e.Signal {
	case evidence.Started:
		l.hasProof, l.hasComplained, l.started = false, false, r.End()
		m.text = l.origin.Version
		l.mark(m)
	case evidence.Serving, evidence.Stopping, evidence.Crashed, evidence.Fatal, evidence.LeaseLost, evidence.Configured, evidence.MemberRemoved,
		evidence.Listed, evidence.Exited, evidence.OutOfMemory, evidence.UnitStopped, evidence.StartTimedOut:
		m.text, m.about = strings.Clone(e.Message), strings.Clone(e.Subject.Name)
		l.mark(m)
	case evidence.NoLeader, evidence.PeerLost, evidence.PeerSlow, evidence.StorageFailed, evidence.Failed, evidence.UnreadAlarm, evidence.UnreadError:
		l.noteComplaint(m)
	default:
		if e.Type == record.EtcdUnreachable || e.Type == record.LeaderLost {
			l.noteComplaint(m)
		}
	}
	isPeer := e.Signal == evidence.PeerLost || e.Signal == evidence.PeerSlow
	if isPeer && e.Subject.Name != "" && len(l.peers) < mostPeers && !slices.Contains(l.peers, e.Subject.Name) {
		l.peers = append(l.peers, strings.Clone(e.Subject.Name))
	}
}

func (l *log) noteComplaint(m mark) {
	if !l.hasComplained {
		l.hasComplained, m.kind = true, complained
		l.mark(m)
	}
}

func (l *log) mark(m mark) {
	if len(l.marks) == mostMarks {
		l.marks = slices.Delete(l.marks, 0, mostMarks/2)
	}
	l.marks = append(l.marks, m)
}

func (l *log) noteZone(t stamp.Time) {
	if t.Form == stamp.Zoned {
		l.zone, l.hasZone = int64(t.Offset)*stamp.Second, true
	}
}

// isUnit reports a log from the journal or the syslog of a known host.
func (l *log) isUnit() bool {
	return l.origin.Node != "" && l.origin.Program != "" && l.origin.Pod == ""
}

func (l *log) periods() (all []period.Period) {
	for _, lane := range l.lanes {
		all = append(all, lane.Periods()...)
	}
	return period.Union(all)
}

// extent is zero if the log has no dated line.
func (l *log) extent() period.Period {
	periods := l.periods()
	if len(periods) == 0 {
		return period.Period{}
	}
	return period.Period{Start: periods[0].Start, End: periods[len(periods)-1].End}
}

// fileOf splits the path of an origin's file into its folder, and what is left of its name that could tell it from its siblings.
func fileOf(o *record.Origin) (folder, rest string) {
	folder, stem := path.Split(unwrap.Stem(cmp.Or(o.File, o.Given)))
	rest = strings.Trim(stem, separators)
	for shorter := ""; shorter != rest; {
		shorter = rest
		rest = strings.Trim(commonWords.ReplaceAllString(rest, "$1"), separators)
	}
	return folder, rest
}

const separators = "-_. "

// commonWords are those in a file's name that say what it holds, and not whose it is.
var commonWords = regexp.MustCompile(`(?i)(^|[-_. ])(kube[-_]?)?(etcd|api-?server|audit|scheduler|controller-manager|kubelet|kine|k3s|` +
	`logs?|journal|previous|current|old|stdin)([-_. ]|$)`)

// placeOf returns a key that a program's rotated files share.
func placeOf(o *record.Origin) string {
	folder, rest := fileOf(o)
	kind := o.Service
	switch {
	case o.Audit:
		kind = "audit"
	case kind != attr.Etcd && kind != attr.Kine:
		kind = "klog" // whose service may become known only later
	}
	return strings.Join([]string{kind, o.Namespace, o.Pod, o.Container, o.Node, o.Instance, folder, rest}, "\n")
}

// sample keeps the smallest of some hashes. Two logs that have many records in common then have some in common in their samples.
type sample []uint64

func (s *sample) add(hash uint64) {
	const size = 64
	if len(*s) == size && hash > (*s)[size-1] {
		return
	}
	if at, isKnown := slices.BinarySearch(*s, hash); !isKnown {
		*s = slices.Insert(*s, at, hash)
		*s = (*s)[:min(len(*s), size)]
	}
}
