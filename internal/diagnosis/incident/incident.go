package incident

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/detect"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/semconv"
)

// manySlow is how many slow requests need action even if none took a second. Fewer come with every leader's compaction or a noisy neighbour's hiccup.
const manySlow = 20

// errorPause is the longest time between the errors of one loop. Many controllers and checks run every five minutes.
const errorPause = 5*fact.Minute + 3*fact.Calm

// These bound what one incident keeps.
const mostEvents, mostStalls, mostRefusals = 12, 64, 10

// Incident is one period of trouble with one cause.
type Incident struct {
	Start, End int64
	Cluster    string
	arbiter.Words
	Harm Harm
	// Worst is the longest wait.
	Worst        int64
	ActionNeeded bool
	// Last is the last fact that shows its cause, or nil if it is undated. Victim is the last request that it harmed, or nil.
	Last, Victim *fact.Fact
	// Sighting is set if only the history shows it.
	Sighting *detect.Sighting
	// Affected names the etcd members that had slow work in it.
	Affected []string
	// Lingers is how long after its end it may have gone on unseen.
	Lingers int64
	// LongestPause is the longest calm after which it has gone on.
	LongestPause int64
	// IsUnresolved is set if something shows that it is not over: an alarm that is still raised, or a process that has not come back.
	IsUnresolved bool
	// IsOutage is set if nothing could be read, or nothing written, for some of its time.
	IsOutage bool
	// IsHarmless is set if its refusals are by design.
	IsHarmless bool
	// IsUndated is set if only a dump of metrics shows it. Its time is then that of the end of the logs.
	IsUndated bool
	// IsAbridged is set once its evidence and its events have been let go.
	IsAbridged bool
	Chain      Chain
	// Trigger is what set it off. It is zero if nothing is known to have.
	Trigger Effect
	// Effects holds its damage, other than to requests. MoreEffects counts what that has no room for.
	Effects     []Effect
	MoreEffects int
	Events      []Event
	// Stalls holds those that showed the cause, and Refusals a sample of the requests that failed without a span.
	Stalls, Refusals fact.List
	Traces           int

	// Signs counts those of all its parts, and signsInWords those of the part whose words it has.
	Signs        Signs
	signsInWords int
	// pause is the longest calm after which it can go on. comebacks counts the times that it went on after a real one.
	pause int64
	// slowest cites its longest record.
	slowest   fact.Citation
	comebacks int
	// serial is its place among the incidents as they were begun.
	serial int32
}

// Event is a signal that belongs to an incident.
type Event struct {
	*fact.Fact
	Text     string
	IsDamage bool
}

// newIncident words an explanation.
func (c *Judged) newIncident(x *arbiter.Explanation) *Incident {
	timed := timedFacts(x)
	i := &Incident{
		Start: timed.Start(), End: timed.End(), Cluster: c.Name, Words: x.Words,
		Harm: harmTo(x.Facts), Worst: worstOf(x.Facts), IsHarmless: x.Urgency == arbiter.Harmless,
		Chain: chainOf(x), Events: c.eventsIn(x.Facts),
		Stalls:   spread(x.ShownBy.Where(fact.Is(fact.Stall)), mostStalls),
		Refusals: spread(x.Facts.Where(fact.Either(fact.IsRefusal, fact.IsTimeout)), mostRefusals),
		Signs:    Signs{x.SignName, x.Signs.Times(), x.Signs.Longest()},
	}
	i.signsInWords = i.Signs.Count
	i.Harm.AllRequests = c.Traffic.Count(i.Start, i.End)
	last := x.ShownBy[len(x.ShownBy)-1]
	i.Last, i.Lingers, i.pause = last, fact.Calm+last.Lingers(), pauseOf(x)
	i.Victim = x.Facts.Where(fact.Either(fact.IsWholeRequest, fact.IsRefusal)).Greatest(func(f *fact.Fact) int64 { return f.End })
	i.Affected = x.Facts.Where(fact.Either(fact.IsEtcdWork, fact.IsSync)).Names(fact.ByMember)
	if x.Client != "" {
		i.FlowControl = flowControlFor(x.Client, c.Traffic.UserOf(x.Client, i.Start-fact.Calm, i.End), c.Inventory.Minor(attr.APIServer))
	}
	i.IsUnresolved = x.IsUnresolved || c.neverCameBack(last)
	if c.Filtered {
		i.Confidence = arbiter.Low
	}
	i.Evidence = slices.Concat(i.Evidence, c.kernelEvidence(x.Facts, i.Start), c.moreEvidence(x, timed, i))
	isUrgent := func(h *arbiter.Hypothesis) bool { return h.Urgency == arbiter.Urgent }
	i.ActionNeeded = isUrgent(x.Hypothesis) || slices.ContainsFunc(x.Symptoms, isUrgent)
	i.IsOutage = x.IsOutage || slices.ContainsFunc(x.Symptoms, func(h *arbiter.Hypothesis) bool { return h.IsOutage })
	i.weigh()
	return i
}

// IsCritical reports an outage, or failures that most clients must have met.
func (i *Incident) IsCritical() bool {
	// At a tenth, any client that makes a few calls meets one. Without a count of all, fifty is a few seconds of a small cluster.
	const wideShare, many = 0.1, 50
	lost, all := i.Harm.Failed()+i.Harm.Unanswered, i.Harm.AllRequests
	isWide := lost >= detect.ManyRefusals && all > 0 && fact.AtLeast(lost, wideShare, all) || all == 0 && (lost >= many || i.Harm.Unanswered >= detect.ManyRefusals)
	return i.ActionNeeded && (i.IsOutage || isWide && !i.Cause.Row().HarmsOneParty && i.Cause != catalog.Queueing)
}

// weigh asks for action if the effects alone call for it.
func (i *Incident) weigh() {
	// A failure that has come back twice will come back again.
	const manyComebacks = 2
	wasBadlySlow := i.Worst >= detect.TooSlow || i.Harm.Requests >= manySlow
	matters := wasBadlySlow || i.comebacks >= manyComebacks || i.Harm.hasManyRefusals(i.End-i.Start)
	i.ActionNeeded = i.ActionNeeded || i.Harm.isSerious() || matters && !i.IsHarmless
}

// pauseOf says how long an explanation's trouble may be unseen, and still be the same incident when it is seen again.
func pauseOf(x *arbiter.Explanation) int64 {
	// The kubelet waits up to five minutes to restart a container, and the next start takes its own time to fail.
	const crashPause = 10 * fact.Minute
	hasLength := func(f *fact.Fact) bool { return f.Duration() > 0 && f.Fault == failure.Other && !fact.IsUnreachable(f) }
	switch {
	case x.ShownBy.Has(fact.IsDamage):
		return crashPause
	case !x.ShownBy.Has(hasLength) && x.Confidence > arbiter.Low && x.Urgency != arbiter.Harmless:
		return errorPause
	}
	return fact.Calm + x.ShownBy[len(x.ShownBy)-1].Lingers()
}

// neverCameBack reports the end of a process of which no later run serves.
func (c *Judged) neverCameBack(f *fact.Fact) bool {
	own := c.Inventory.Writer(f)
	n := cluster.RunAt(own, f.End)
	return fact.IsDamage(f) && n >= 0 && cluster.EndedBadly(&own.Runs[n]) &&
		!slices.ContainsFunc(own.Runs[n+1:], func(run evidence.Run) bool { return !run.Serving.IsZero() })
}

// undatedIncident words what a dump of metrics proves. It is put at the end of the logs, since a dump is taken after the trouble begins.
func (c *Judged) undatedIncident(h *arbiter.Hypothesis) *Incident {
	at := c.Logs.Last
	for _, r := range c.Metrics.Of(evidence.MetricDatabaseBytes, catalog.RequestTime) {
		at = max(at, r.Started)
	}
	return &Incident{Start: at, End: at, Cluster: c.Name, Words: h.Words, ActionNeeded: true, IsUnresolved: h.IsUnresolved, IsUndated: true}
}

// timedFacts returns the facts that give an incident its time. Maintenance runs beside the
// requests and may go on long after they recover, and an error may be repeated long after its cause.
func timedFacts(x *arbiter.Explanation) fact.List {
	isBeside := fact.IsStall(semconv.StallCompaction, semconv.StallSnapshot)
	isLine := fact.Is(fact.Signal, fact.Refusal)
	timed := x.Facts.Where(fact.Not(isLine)).With(x.ShownBy).Where(fact.Not(isBeside))
	if len(timed) == 0 {
		return x.Facts
	}
	return timed
}

// worstOf returns the longest wait, by the records that are nearest to a user.
func worstOf(facts fact.List) int64 {
	// The lines of a read that is tried again and again each show only the interval.
	isNoRetry := func(f *fact.Fact) bool { return f.Signal != evidence.ReadDelayed && !fact.IsWork(f) }
	worst := cmp.Or(facts.Where(fact.IsRequest).Longest(), facts.Where(isSlowCall).Longest(),
		facts.Where(fact.Is(fact.Round, fact.Statement)).With(facts.Where(isNoRetry)).Longest(), facts.Periods().Longest())
	if worst < kube.SlowCall {
		return 0 // a refusal, or the least length that a span can have
	}
	return worst
}

// isSlowCall leaves out the calls that etcd logged only because it refused them.
func isSlowCall(f *fact.Fact) bool {
	return f.Kind == fact.Call && (!f.Failed || f.Duration() >= kube.SlowCall)
}

// spread returns at most so many facts, evenly over the list.
func spread(all fact.List, most int) fact.List {
	if len(all) <= most {
		return all
	}
	some := make(fact.List, most)
	for i := range some {
		some[i] = all[i*len(all)/most]
	}
	return some
}

// moreEvidence says why what might have been blamed was not, and who changed. It also notes which record was the worst.
func (c *Judged) moreEvidence(x *arbiter.Explanation, timed fact.List, i *Incident) (all []fact.Citation) {
	for _, symptom := range x.Symptoms {
		if calls := symptom.ShownBy.Where(fact.Mostly(fact.OnWebhook)); len(calls) > 0 {
			all = append(all, calls.Worst().Cite(strings.TrimSpace("calls to the webhook "+symptom.Culprit)+" were slow only while everything was"))
		}
	}
	if r := c.Traffic.Riser(timed, cluster.Any); r.Client != "" && x.Cause != catalog.EtcdOverloaded {
		all = append(all, fact.Citation{Text: fmt.Sprintf("%s went from %.1f to %.1f requests a second as it began", r.Client, r.Before, r.After)})
	}
	worst := cmp.Or(x.Facts.Where(fact.IsRequest).Worst(), x.Facts.Where(isSlowCall).Worst(), x.Facts.Where(fact.IsProgram).Worst())
	if worst != nil && i.Worst > 0 {
		text := "the slowest: " + worst.Name + " " + outcome(worst)
		if worst.Client != "" {
			text += ", from " + worst.Client
		}
		i.slowest = worst.Cite(text)
	}
	return all
}

// eventsIn returns the first signal of each kind from each writer about each subject.
func (c *Judged) eventsIn(facts fact.List) (events []Event) {
	for _, f := range facts.Where(fact.Is(fact.Signal, fact.Refusal)) {
		text := c.describeSignal(f)
		if !slices.ContainsFunc(events, func(e Event) bool { return e.Text == text && e.Instance == f.Instance }) {
			events = append(events, Event{Fact: f, Text: text})
		}
		if len(events) == mostEvents {
			break
		}
	}
	return events
}

func (c *Judged) describeSignal(f *fact.Fact) string {
	text := strings.ReplaceAll(cmp.Or(string(f.Signal), "refused"), "-", " ")
	switch {
	case f.Subject != "":
		return text + ": " + c.Members.NameOf(f.Subject)
	case f.Kind == fact.Refusal:
		return text + ": " + cmp.Or(f.Message, fact.DescribeStatus(f.Status))
	case f.Failure != failure.Other:
		return text + ": " + failure.MainPhrase(f.Message)
	}
	return text
}
