package story

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/detect"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/internal/diagnosis/incident"
)

const (
	// bout is the longest calm within one bout of trouble. It is two of the five-minute rounds in which a quiet cluster works its disk.
	bout = 10 * fact.Minute
	// moment is how near its cause must be to an incident that shows no area at all, such as a lost lease.
	moment = fact.Minute
	// mostCauses is how many findings can take in vaguer incidents. Each is tried on every incident, and a real cluster has a few dozen.
	mostCauses = 100
)

// merge groups a cluster's incidents, which are in order of time.
func merge(c *cluster.Cluster, incidents []*incident.Incident) []*Finding {
	var findings []*Finding
	byKey := map[incident.Key]*Finding{}
	for _, i := range incidents {
		if byKey[i.Key()] == nil {
			byKey[i.Key()] = &Finding{}
			findings = append(findings, byKey[i.Key()])
		}
		byKey[i.Key()].own = append(byKey[i.Key()].own, i)
	}
	// A sure cause has the first call. What is left of slow consensus can then still explain slow storage.
	for _, mayBeVague := range []bool{false, true} {
		var causes []*cause
		for _, f := range gravest(findings, mayBeVague) {
			if each := causeOf(f, incidents); each != nil {
				causes = append(causes, each)
			}
		}
		for _, f := range findings {
			f.own = slices.DeleteFunc(f.own, func(i *incident.Incident) bool { return len(f.All) == 0 && join(i, f, causes) })
		}
	}
	findings = slices.DeleteFunc(findings, func(f *Finding) bool { return len(f.own) == 0 })
	for _, f := range findings {
		f.All = slices.SortedStableFunc(slices.Values(slices.Concat(f.own, f.All)), byStart)
	}
	return mergeStarvedHost(c, findings)
}

// gravest returns the findings with a vague cause, or those with a sure one, up to mostCauses.
func gravest(findings []*Finding, isVague bool) []*Finding {
	chosen := slices.DeleteFunc(slices.Clone(findings), func(f *Finding) bool { return len(f.own) == 0 || f.own[0].Cause.Row().IsVague != isVague })
	if len(chosen) > mostCauses {
		worst := func(f *Finding) *incident.Incident { return slices.MaxFunc(f.own, incident.CompareGravity) }
		slices.SortStableFunc(chosen, func(a, b *Finding) int { return incident.CompareGravity(worst(b), worst(a)) })
	}
	return chosen[:min(len(chosen), mostCauses)]
}

func byStart(a, b *incident.Incident) int { return cmp.Compare(a.Start, b.Start) }

// cause is a finding that vaguer incidents can join, with what it has shown by itself.
type cause struct {
	*Finding
	shown    *incident.Incident
	row      *catalog.CauseRow
	times    period.List
	size     incident.Totals
	affected []string
	daily    window
}

// causeOf returns nil for a finding that is only a guess.
func causeOf(f *Finding, others []*incident.Incident) *cause {
	c := &cause{Finding: f}
	for _, i := range f.own {
		if i.Confidence > arbiter.Low && !i.IsUndated {
			c.shown, c.times, c.affected = i, c.times.Add(period.Period{Start: i.Start, End: i.End}), append(c.affected, i.Affected...)
		}
		c.size.Add(i.Totals())
	}
	if c.shown == nil {
		return nil
	}
	c.row = c.shown.Cause.Row()
	// On some days only its vaguer signs may show.
	signs := slices.DeleteFunc(slices.Clone(others), func(i *incident.Incident) bool {
		return i.Cause == c.shown.Cause || !c.row.ComesAndGoes || !i.Cause.Row().IsVague || !detect.Produces(c.shown.Cause, i.Cause)
	})
	if daily := dailyWindow(append(signs, f.own...)); daily.isNear(slices.MaxFunc(f.own, incident.CompareGravity).Start, 0) {
		c.daily = daily
	}
	c.affected = slices.Compact(slices.Sorted(slices.Values(c.affected)))
	return c
}

// join gives an incident to the cause that explains it, and reports whether there was one. Two different ones speak against each other.
func join(i *incident.Incident, from *Finding, causes []*cause) bool {
	var found *cause
	for _, c := range causes {
		switch {
		case c.Finding == from || len(c.own) == 0 || !c.explains(i):
		case found == nil:
			found = c
		case found.shown.Cause != c.shown.Cause:
			return false
		}
	}
	if found != nil {
		found.All = append(found.All, i)
	}
	return found != nil
}

func (c *cause) isWithin(distance int64, i *incident.Incident) bool {
	next := c.times.From(i.Start - distance)
	return len(next) > 0 && next[0].Start <= i.End+distance || c.daily.isNear(i.Start, distance)
}

func (c *cause) explains(i *incident.Incident) bool {
	shown, row := c.shown, c.row
	// A member's peers miss it before and after each of its attempts to start.
	if i.Cause == catalog.EtcdUnavailable && i.Culprit != "" {
		return shown.Last.Service == attr.Etcd && fact.IsLastWord(shown.Last) && isAmong(shown.Last.Instance, i.Culprit) && c.isWithin(moment, i)
	}
	// An API server that keeps exiting answers nobody.
	if i.Cause == catalog.Unknown && i.Last.Signal == evidence.APIUnreachable && fact.IsDamage(shown.Last) {
		return kube.IsControlPlane(cmp.Or(kube.ProgramOfPod(shown.Last.Subject), shown.Last.Service)) && c.isWithin(moment, i)
	}
	// A program that leads exits when it loses its lease, and its pod's status may be all that tells of that.
	isBareExit := i.Cause == catalog.Crash && i.Confidence < arbiter.High && !i.IsUndated && cluster.DependencyOf(i.Last.Service) == attr.APIServer
	if i.Cause == catalog.Unknown || isBareExit {
		isMeanwhile := c.isWithin(moment, i) && c.times[0].Start <= i.End+fact.Calm || c.daily.isNear(i.Start, bout)
		return row.ComesAndGoes && i.Variant == "" && i.Harm.Requests == 0 && isMeanwhile && c.size.Longest >= detect.TooSlow
	}
	if !row.ComesAndGoes || !c.isWithin(bout, i) {
		return false
	}
	// A host that is starved or asleep slows whatever runs on it.
	isWeak := i.Cause.Row().IsVague || shown.Cause == catalog.HostStarved && isMereSlowness(i)
	return isWeak && detect.Produces(shown.Cause, i.Cause) && !c.isSpokenAgainstBy(i)
}

func isAmong(name, culprits string) bool { return slices.Contains(strings.Split(culprits, ", "), name) }

func isMereSlowness(i *incident.Incident) bool {
	return i.Cause == catalog.Admission || i.Basis == arbiter.Inferred && i.Cause != catalog.Unknown
}

func (c *cause) isSpokenAgainstBy(i *incident.Incident) bool {
	// A write makes up to four trips to storage. A few slow calls say nothing of a trouble's size.
	const mostTimesLonger, fewCalls = 4, 20
	size := i.Totals()
	isLarger := i.Worst > mostTimesLonger*c.size.Longest && i.Worst >= detect.TooSlow || size.SlowWork() > max(c.size.SlowWork(), fewCalls)
	blamesAnother := i.Culprit != "" && c.shown.Culprit != "" && !isAmong(i.Culprit, c.shown.Culprit)
	isElsewhere := len(c.affected) > 0 && slices.ContainsFunc(i.Affected, func(member string) bool { return !slices.Contains(c.affected, member) })
	wouldHaveShown := c.shown.AlwaysShowsFrom > 0 && size.EtcdCalls >= 2*c.shown.AlwaysShowsFrom
	return isLarger || blamesAnother || isElsewhere || wouldHaveShown || slices.Contains(i.RulesOut, c.shown.Cause)
}

// mergeStarvedHost serves a control plane on one host. If admission, the path to etcd and etcd itself
// are all slow in one bout, one starved host is likelier than three faults.
func mergeStarvedHost(c *cluster.Cluster, findings []*Finding) []*Finding {
	first := slices.IndexFunc(findings, func(f *Finding) bool { return f.own[0].Cause == catalog.Admission })
	if first < 0 || len(c.Members.All()) > 1 || len(c.Inventory.Of(attr.APIServer)) > 1 {
		return findings
	}
	admission := causeOf(findings[first], nil)
	isPart := func(f *Finding) bool {
		isNear := func(i *incident.Incident) bool { return admission.isWithin(bout, i) }
		return admission != nil && !slices.ContainsFunc(f.own, func(i *incident.Incident) bool { return !isMereSlowness(i) }) && slices.ContainsFunc(f.own, isNear)
	}
	host, causes := &Finding{}, map[catalog.Cause]bool{}
	for _, f := range findings {
		if isPart(f) {
			host.All, causes[f.own[0].Cause] = append(host.All, f.All...), true
		}
	}
	if len(causes) < 3 {
		return findings
	}
	slices.SortStableFunc(host.All, byStart)
	host.own = host.All
	host.Words = arbiter.Words{
		Cause: catalog.HostStarved, Confidence: arbiter.Medium, Title: "A starved host", Advice: "Check the host's load, /proc/pressure and its swap, and whether it was suspended.",
		Summary: "Admission, which needs no disk, and storage were slow by turns on one host. That suggests that the whole host was short of CPU or memory, or asleep.",
	}
	return append(slices.DeleteFunc(findings, isPart), host)
}
