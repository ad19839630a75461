package diagnosis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/internal/base/words"
)

// episode is a run of facts with no calm in it, as the detectors see it. It may hold several causes.
type episode struct {
	// facts holds what no accepted hypothesis has claimed yet.
	facts
	// whole holds every fact, claimed or not.
	whole   facts
	cluster *cluster
	// remarks holds what detectors ruled out, by the fact that might have been blamed.
	remarks map[*fact]string
}

// detector knows one cause.
type detector struct {
	cause Cause
	title string
	// advice says what to do next.
	advice string
	// detect offers a hypothesis for each run of facts that fits the cause. Nothing that it returns has an effect unless the arbiter accepts it.
	detect func(*episode) []*hypothesis
}

// basis says what a hypothesis rests on, and so how readily it passes for the symptom of another.
type basis uint8

const (
	// inferred is what is left when nothing shows more: the time was lost somewhere in storage.
	inferred basis = iota
	// measured is time that is seen to go to the cause, as to a webhook.
	measured
	// stated is a fault that a log names, such as a slow sync.
	stated
)

// hypothesis is one possible cause of some of an episode's facts.
type hypothesis struct {
	detector *detector
	// role is the cause that stands for the hypothesis in the table of symptoms, if not its own.
	role       Cause
	basis      basis
	confidence Confidence
	culprit    string
	summary    string
	// culpritRose is set if the culprit is a client whose rate is seen to have risen.
	culpritRose bool
	// title and advice, if set, replace the detector's.
	title, advice string

	// shownBy holds the facts that show the cause. They give its intervals.
	shownBy facts
	// explains holds the other facts that it accounts for. They give the time explained.
	explains facts

	evidence []Evidence
	// members says whether one etcd member was affected, or all.
	members string
	// links are the events of the hypothesis that belong in a chain, in order.
	links []link
	// urgency overrules what the delay alone would say.
	urgency urgency
	// sign names what shownBy holds, if those are worth adding up over all of a finding's incidents.
	sign string
}

// urgency says whether somebody should act.
type urgency uint8

const (
	byItsEffects urgency = iota
	urgent
	harmless
)

func urgentIf(holds bool) urgency {
	if holds {
		return urgent
	}
	return byItsEffects
}

// claimed returns all the facts that go to the hypothesis if it is accepted.
func (h *hypothesis) claimed() facts { return h.shownBy.with(h.explains) }

// cite adds evidence. f is the record that shows it, or nil.
func (h *hypothesis) cite(f *fact, text string) {
	if f == nil {
		h.evidence = append(h.evidence, Evidence{Text: text})
	} else {
		h.evidence = append(h.evidence, f.evidence(text))
	}
}

// citeLines adds evidence for signals or failures that say the same: how many there were, and the words of the first.
func (h *hypothesis) citeLines(fs facts, what string) {
	if len(fs) == 0 {
		return
	}
	text := what
	if times := fs.times(); times > 1 {
		text += ", " + words.Count(times, "time")
	}
	switch isVaried := slices.ContainsFunc(fs, func(f *fact) bool { return f.message != fs[0].message }); {
	case fs[0].message == "":
	case isVaried:
		text += "; the first says: " + fs[0].message
	default:
		text += ": " + fs[0].message
	}
	h.cite(fs[0], text)
}

// citeShare adds how much of some requests' time went on one thing.
func (h *hypothesis) citeShare(requests facts, kind spent, what string) {
	if len(requests) > 0 {
		h.cite(requests.worst(), words.Percent(requests.timeOn(kind), requests.total())+" of the requests' time was spent "+what)
	}
}

// ruleOut says why a fact is no cause. The remark goes to the incident that the fact overlaps.
func (e *episode) ruleOut(f *fact, text string) { e.remarks[f] = text }

// forEach turns a function that judges one run, and may return nil, into a detector's result.
func forEach(runs []facts, judge func(run facts) *hypothesis) (offered []*hypothesis) {
	for _, run := range runs {
		if h := judge(run); h != nil {
			offered = append(offered, h)
		}
	}
	return offered
}

// length words a duration.
var length = words.Duration[int64]

// culprits is like memberNames, but leaves out the members that are known only by their files.
func culprits(fs facts) string {
	return memberNames(fs.where(func(f *fact) bool { return !f.unnamed }))
}

func memberNames(fs facts) string { return names(fs, byMember) }

// names lists the few that took most time.
func names(fs facts, name func(*fact) string) string {
	const shown = 5
	var names []string
	for _, row := range fs.tally(name).top(shown) {
		names = append(names, row.Name)
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

// describeMembers says whether the members that logged some facts are one of several, or all.
func (e *episode) describeMembers(fs facts) string {
	slow := fs.tally(byMember).rows
	witnesses, voters := e.cluster.logs.etcdWitnesses(fs.start(), fs.start(), true)
	voters = max(voters, fs.voters())
	quiet := len(slices.DeleteFunc(witnesses, func(name string) bool { return slow[name] != nil }))
	counted := fmt.Sprintf("%s (%s)", words.Count(len(slow), "member"), memberNames(fs))
	switch {
	case len(slow) == 0:
		return ""
	case voters == 1:
		return "the only member"
	case voters > 0 && len(slow) >= voters:
		return fmt.Sprintf("all %d members", len(slow))
	case quiet > 0 && e.cluster.filtered:
		return counted + "; the filters may hide others"
	case quiet > 0:
		return fmt.Sprintf("%s, and not the other %d with a log for this time", counted, quiet)
	}
	return counted + "; it takes the other members' logs to tell whether it is all of them, and none here covers this time"
}
