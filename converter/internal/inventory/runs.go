package inventory

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/converter/internal/statuslog"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/secrets"
)

const (
	// beforeStartLine is how long a program may log before the line that tells of its start.
	beforeStartLine = 2 * stamp.Second
	// beforeFirstRequest is about how long an API server starts before its audit log shows that.
	beforeFirstRequest = 3 * stamp.Second
	longestStart       = int64(evidence.LongestStart)
)

// The exit codes that say more than that something went wrong.
const (
	exitKilled     = 137
	exitTerminated = 143
	// exitNotSeen is what a runtime records, after a boot, for the containers that were running when the host went off.
	exitNotSeen = 255
)

// resumed is a mark for the first line of each period of a log.
const resumed evidence.Kind = "resumed"

// event is a mark on the true clock.
type event struct {
	mark
	log  *log
	time int64
}

// events returns an instance's marks in order, with what systemd and the kernel say of it.
func (i *instance) events(ofHosts []event) (all []event) {
	for _, l := range i.logs {
		all = append(all, l.events()...)
		for _, p := range l.periods() {
			all = append(all, event{mark{kind: resumed}, l, p.Start})
		}
	}
	for _, e := range ofHosts {
		program := statuslog.ProgramOfUnit(e.about)
		isItsUnit := program == i.service || kube.IsHostProgram(program) && strings.Contains(i.labels.Program, program)
		if isItsUnit && !i.bystander && !differ(e.log.origin.Node, i.labels.Node) {
			all = append(all, e)
		}
	}
	// A pod's status has whole seconds, in which an exit comes before the next start.
	rank := map[evidence.Kind]int{resumed: -1, evidence.Listed: 1}
	slices.SortStableFunc(all, func(a, b event) int { return cmp.Or(cmp.Compare(a.time, b.time), rank[a.kind]-rank[b.kind]) })
	return all
}

func (l *log) events() (all []event) {
	for _, m := range l.marks {
		if m.lane.Dated() {
			all = append(all, event{m, l, m.lane.UTC(m.at)})
		}
	}
	return all
}

// run is an [evidence.Run] that is being put together. Its times are 0 until they are known.
type run struct {
	start, end, serving, stopping int64
	hasStart, hasComplained       bool
	// isReady is set if serving comes from the program's own word, and not from its first work.
	isReady            bool
	container, version string
	ending             evidence.Ending
	reason             string
	// first is the event that shows its start, and place the one that shows its end, or else its start too.
	first, place event
}

// life cuts one instance's events into runs.
type life struct {
	runs []*run
	// hasSeveralStartLines is set for programs that tell of one start more than once.
	hasSeveralStartLines bool
	wasHostOff           func(exit event) bool
}

func (l *life) begin(e event) *run {
	r := &run{start: e.time, end: e.time, ending: evidence.EndUnknown, container: e.log.origin.ContainerID, first: e, place: e}
	l.runs = append(l.runs, r)
	return r
}

func (l *life) add(e event) {
	if len(l.runs) == 0 {
		l.begin(e)
	}
	r := l.runs[len(l.runs)-1]
	switch e.kind {
	case resumed:
		hasEnded := r.ending != evidence.EndUnknown && e.time > r.place.time+beforeStartLine
		if !e.log.origin.Audit && (hasEnded || differ(r.container, e.log.origin.ContainerID)) {
			l.begin(e)
		}
	case evidence.Listed:
		if r.ending != evidence.EndUnknown {
			l.begin(e)
		}
	case evidence.Started:
		l.start(r, e)
	case evidence.Serving:
		l.serve(r, e)
	case worked:
		if r.hasStart && e.time > r.start && !e.log.origin.Audit {
			r.serving = cmp.Or(r.serving, e.time)
		}
	case complained:
		r.hasComplained = r.hasComplained || e.time-r.start <= longestStart
	case evidence.Stopping, evidence.UnitStopped:
		if r.stopping == 0 && r.ending == evidence.EndUnknown {
			r.stopping = e.time
			r.finish(e, evidence.EndStopped, "")
		}
	default:
		l.finish(r, e)
	}
}

func (l *life) start(r *run, e event) {
	const betweenStartLines = 30 * stamp.Second
	isFresh := r.ending == evidence.EndUnknown && r.serving == 0
	isSameStart := e.time-r.start <= beforeStartLine || l.hasSeveralStartLines && r.hasStart && e.time-r.start <= betweenStartLines
	if !isFresh || !isSameStart {
		r = l.begin(e)
	}
	r.hasStart, r.first, r.place, r.version = true, e, e, e.text
}

func (l *life) serve(r *run, e event) {
	isOfThisStart := e.time-r.start <= longestStart && r.ending == evidence.EndUnknown
	if e.log.origin.Audit && isOfThisStart && r.isReady {
		isOfThisStart = e.time-r.serving < 3*beforeFirstRequest
	}
	if e.log.origin.Audit && (!isOfThisStart || !r.hasStart) {
		if !isOfThisStart || e.time-r.start > 2*beforeFirstRequest {
			r = l.begin(e)
			r.start -= beforeFirstRequest
		}
		r.hasStart, isOfThisStart = true, true
	}
	// An API server says twice that it serves, and is ready after the second.
	if isOfThisStart || r.hasStart && r.serving == 0 {
		r.serving, r.isReady = e.time, true
	}
}

func (l *life) finish(r *run, e event) {
	isGraceful := r.stopping != 0
	switch {
	case e.kind == evidence.Crashed, e.kind == evidence.Fatal && !isGraceful:
		r.finish(e, evidence.EndCrashed, e.text)
	case e.kind == evidence.LeaseLost && !isGraceful:
		r.finish(e, evidence.EndCrashed, "it lost its leader lease")
	case e.kind == evidence.OutOfMemory:
		r.finish(e, evidence.EndKilled, "it ran out of memory")
	case e.kind == evidence.StartTimedOut:
		r.finish(e, evidence.EndKilled, "systemd timed its start out")
	case e.kind != evidence.Exited:
	case e.amount == 0 || e.amount == exitTerminated:
		r.finish(e, evidence.EndStopped, "")
	case l.wasHostOff(e):
		r.finish(e, evidence.EndStopped, "its host was switched off")
	case e.amount == exitKilled:
		r.finish(e, evidence.EndKilled, fmt.Sprint("exit code ", e.amount))
	default:
		r.finish(e, evidence.EndCrashed, fmt.Sprint("exit code ", e.amount))
	}
}

// finish keeps the first word on a bad end, which is the program's own and says why.
func (r *run) finish(e event, ending evidence.Ending, reason string) {
	if r.ending == evidence.EndUnknown || r.ending == evidence.EndStopped && ending != evidence.EndStopped {
		r.ending, r.reason, r.place = ending, reason, e
	}
	r.end = max(r.end, e.time)
}

// runs cuts an instance's life into runs.
func (i *instance) runs(events []event, wasHostOff func(event) bool) (all []evidence.Run) {
	l := life{hasSeveralStartLines: !kube.IsControlPlane(i.service) && kube.Distribution(i.service) == "", wasHostOff: wasHostOff}
	hasOwnLog := i.hasOwnLog()
	for _, e := range events {
		if e.kind == evidence.Listed && hasOwnLog {
			continue // the log says more of that start
		}
		l.add(e)
	}
	periods := i.periods(func(*log) bool { return true })
	for n, r := range l.runs {
		next := int64(math.MaxInt64)
		if n+1 < len(l.runs) {
			next = l.runs[n+1].start
		}
		for len(periods) > 0 && periods[0].Start < next {
			r.end = max(r.end, min(periods[0].End, next))
			if periods[0].End > next {
				break
			}
			periods = periods[1:]
		}
		all = append(all, r.describe(i.service))
	}
	return all
}

func (r *run) describe(service string) evidence.Run {
	if !r.hasStart && r.serving == 0 {
		r.serving = r.start // its log begins in the middle
	}
	// A log that was filtered may lack the line that ends a start, so a run is stuck only if it also complains.
	stayedStarting := cmp.Or(r.serving, r.end)-r.start > longestStart && (r.serving == 0 || r.isReady)
	described := evidence.Run{
		Start: at(r.start), End: at(r.end), HasStart: r.hasStart, Version: r.version, Serving: at(r.serving), Stopping: at(r.stopping),
		IsStuck: r.hasStart && stayedStarting && r.hasComplained && (service == attr.Etcd || service == attr.APIServer),
		Ending:  r.ending, Reason: strings.ToValidUTF8(secrets.Quote(r.reason), "\uFFFD"),
		StartFile: r.first.log.origin.Path, StartLine: r.first.line,
	}
	if r.ending != evidence.EndUnknown {
		described.EndFile, described.EndLine = r.place.log.origin.Path, r.place.line
	}
	return described
}

func at(nanos int64) time.Time {
	if nanos == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanos).UTC()
}

func (i *instance) periods(of func(*log) bool) (all []period.Period) {
	for _, l := range i.logs {
		if of(l) {
			all = append(all, l.periods()...)
		}
	}
	return period.Union(all)
}

// hostOffTest returns a test for an exit that only shows its host to have been switched off.
// A fatal line of an older klog gives the same code, but not to several programs at once.
func hostOffTest(instances []*instance) func(event) bool {
	var exits []event
	for _, i := range instances {
		for _, l := range i.logs {
			exits = append(exits, slices.DeleteFunc(l.events(), func(e event) bool { return e.kind != evidence.Exited || e.amount != exitNotSeen })...)
		}
	}
	return func(exit event) bool {
		isCompanion := func(e event) bool { return e.about != exit.about && stamp.Abs(e.time-exit.time) <= beforeStartLine }
		return exit.amount == exitNotSeen && (exit.text == "Unknown" || slices.ContainsFunc(exits, isCompanion))
	}
}
