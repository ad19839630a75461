package detect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/internal/diagnosis/series"
)

// Prometheus' history is read once, before any episode. Each time in which a series was out of its bounds is a sighting
// of a cause. A sighting has two uses. It sharpens an incident of the logs that shows only an area, such as slow consensus.
// And if no such incident accounts for it, it is an incident by itself.

// Sighting is a cause as the history shows it.
type Sighting struct {
	*arbiter.Hypothesis
	period.Period
	// IsWeak is set if it may be harmless, or another sighting's symptom. It can then only explain what the logs show.
	IsWeak bool
	// Rises holds what shows it. It is never empty.
	Rises []series.Rise
}

// Sightings is in order of start.
type Sightings []*Sighting

// ReadHistory finds the sightings of a cluster.
func ReadHistory(c *cluster.Cluster) (all Sightings) {
	e := NewEpisode(nil, c)
	for n := range bounds {
		all = append(all, e.sightingsOf(&bounds[n])...)
	}
	all = slices.Concat(all, e.sightLeaderless(), e.sightElections(), e.sightAbsences(), e.sightFullDatabase(), e.sightMemoryGrowth())
	for _, s := range all {
		e.as(s.Cause, s.Hypothesis)
		s.Charts = append(s.Charts, s.Rises[0].Line)
		e.dropAdviceToLook(s.Hypothesis, s.Period)
	}
	// The catalog has each cause above its symptoms, so each has had its turn before they have theirs.
	slices.SortStableFunc(all, func(a, b *Sighting) int { return rankOf(a.Cause) - rankOf(b.Cause) })
	for n, s := range all {
		if at := slices.IndexFunc(all[:n], s.isSymptomOf); at >= 0 && !s.IsWeak {
			cause := all[at]
			cause.Evidence, cause.Charts = append(cause.Evidence, s.Evidence[0]), append(cause.Charts, s.Charts[0])
			cause.UrgentIf(s.Urgency == arbiter.Urgent)
			s.IsWeak = true
		}
	}
	slices.SortStableFunc(all, func(a, b *Sighting) int { return cmp.Compare(a.Start, b.Start) })
	return all
}

func rankOf(cause catalog.Cause) int {
	return slices.IndexFunc(catalog.Causes, func(row catalog.CauseRow) bool { return row.ID == cause })
}

// onset is how long before its effect a cause may begin, and still be seen to have set it off.
const onset = 10 * fact.Minute

func (s *Sighting) isSymptomOf(cause *Sighting) bool {
	isSame := cause.Cause == s.Cause && cause.Culprit == s.Culprit
	// A disk that is a little slow all day does not explain one bad minute.
	isAlike := cause.Start >= s.Start-onset || fact.AtLeast(s.End-s.Start, fact.AThird, cause.End-cause.Start)
	return !cause.IsWeak && cause.covers(s.Period) && isAlike && (isSame || cause.canProduce(s.Cause))
}

func (s *Sighting) canProduce(symptom catalog.Cause) bool {
	return Produces(s.Cause, symptom) && (symptom != catalog.Unknown || !s.Cause.Row().HarmsOneParty)
}

// Reach is its time with the scrapes before and after, between which it may have begun and ended.
func (s *Sighting) Reach() period.Period {
	if r := s.Rises[0]; r.Form == catalog.Gauge {
		return r.Widen(s.Period)
	}
	return s.Period
}

func (s *Sighting) covers(p period.Period) bool {
	reach := s.Rises[0].Widen(s.Period)
	shared := min(reach.End, p.End) - max(reach.Start, p.Start)
	return shared >= 0 && fact.AtLeast(shared, fact.Half, p.End-p.Start) && s.Reach().Start <= p.End && p.Start <= s.Reach().End
}

// together groups the rises of several instances that share most of their time.
func together(rises []series.Rise) (groups [][]series.Rise) {
	slices.SortStableFunc(rises, func(a, b series.Rise) int { return cmp.Compare(a.Start, b.Start) })
	for _, r := range rises {
		recent := groups[max(len(groups)-4*mostNames, 0):]
		at := slices.IndexFunc(recent, func(group []series.Rise) bool {
			a, b := r.Widen(r.Period), r.Widen(group[0].Period)
			isAbout := r.Name == group[0].Name || r.Subject == evidence.SubjectMember
			return isAbout && r.Line != group[0].Line && fact.AtLeast(min(a.End, b.End)-max(a.Start, b.Start), fact.Half, max(a.End-a.Start, b.End-b.Start))
		})
		if at < 0 {
			groups = append(groups, []series.Rise{r})
		} else {
			recent[at] = append(recent[at], r)
		}
	}
	return groups
}

// sight begins a sighting, whose culprit is the instances that show it.
func sight(cause catalog.Cause, confidence arbiter.Confidence, summary string, rises ...series.Rise) *Sighting {
	slices.SortStableFunc(rises, func(a, b series.Rise) int { return cmp.Compare(a.Who(), b.Who()) })
	s := &Sighting{Hypothesis: measured(confidence, summary), Period: rises[0].Period, Rises: rises}
	var culprits []string
	for _, r := range rises {
		s.Start, s.End, culprits = min(s.Start, r.Start), max(s.End, r.Period.End), append(culprits, r.Who())
	}
	culprits = slices.Compact(culprits)
	s.Cause, s.Culprit = cause, strings.Join(culprits[:min(len(culprits), mostNames)], ", ")
	return s
}

// compare words how the lines that show a sighting stood during some of its time.
func (e *Episode) compare(s *Sighting, p period.Period) fact.Citation {
	var lines []*series.Line
	for _, r := range s.Rises {
		if r.Name == s.Rises[0].Name && !slices.Contains(lines, r.Line) {
			lines = append(lines, r.Line)
		}
	}
	return e.Series.Compare(lines, e.Members.NameOf(lines[0].Name), p, s.Start)
}

// citeBeside adds how another metric of a sighting's first process stood, if the history has it.
func (e *Episode) citeBeside(s *Sighting, metric evidence.Metric) {
	if l := e.Series.Beside(s.Rises[0].Line, metric); len(l.During(s.Reach())) > 0 {
		s.Evidence = append(s.Evidence, e.Series.Compare([]*series.Line{l}, l.Name, s.Period, s.Start))
	}
}

// Check holds an explanation of the logs against the history of its own time.
func (all Sightings) Check(x *arbiter.Explanation, c *cluster.Cluster) {
	if len(c.Series.All) == 0 {
		return
	}
	e, when := NewEpisode(nil, c), period.Period{Start: x.Facts.Start(), End: x.Facts.End()}
	meanwhile := slices.DeleteFunc(slices.Clone(all), func(s *Sighting) bool { return !s.covers(when) })
	slices.SortStableFunc(meanwhile, func(a, b *Sighting) int { return rankOf(a.Cause) - rankOf(b.Cause) })
	if s := soleCause(meanwhile, x, when); s != nil {
		x.Cause, x.Title, x.Culprit, x.Summary, x.Advice = s.Cause, s.Title, s.Culprit, s.Summary, s.Advice
		x.Basis, x.Confidence, x.RulesOut, x.Variant = arbiter.Measured, max(s.Confidence, medium), nil, ""
	}
	const mostCited = 3
	for _, s := range meanwhile[:min(len(meanwhile), mostCited)] {
		isPart := x.Culprit == "" || x.Cause == catalog.EtcdDisk && strings.Contains(s.Culprit, x.Culprit)
		if s.Cause == x.Cause && isPart && !slices.ContainsFunc(meanwhile, func(rival *Sighting) bool { return rival.Cause == s.Cause && rival.Culprit != s.Culprit }) {
			x.Culprit = s.Culprit
		}
		if s.Cause == x.Cause && s.Rises[0].Unit == catalog.Number {
			x.Evidence = append(x.Evidence, s.Evidence[0])
		} else if s.Rises[0].Unit != catalog.Number {
			x.Evidence = append(x.Evidence, e.compare(s, when))
		}
		if s.Cause == x.Cause {
			x.Charts = append(x.Charts, s.Rises[0].Line)
		}
	}
	isOfDisk := func(s *Sighting) bool { return s.Rises[0].Metric == evidence.MetricSyncTime }
	if syncs := c.Series.Covering(evidence.MetricSyncTime, when); len(syncs) > 0 && isAboutStorage(x.Cause) && !slices.ContainsFunc(meanwhile, isOfDisk) {
		citation := c.Series.Compare(syncs, "", when, when.Start)
		if when.End-when.Start < syncs[0].Step {
			citation.Text += ", as a mean over scrapes " + length(syncs[0].Step) + " apart, which so brief an incident may not move"
		}
		x.Evidence = append(x.Evidence, citation)
	}
	e.dropAdviceToLook(x.Hypothesis, when)
}

func isAboutStorage(cause catalog.Cause) bool {
	return slices.Contains([]catalog.Cause{catalog.EtcdDisk, catalog.EtcdConsensus, catalog.EtcdPeerNetwork, catalog.Storage, catalog.HostStarved}, cause)
}

// soleCause returns the sighting that an explanation which is only inferred can be put down to, or nil. Two unrelated ones speak against each other.
func soleCause(meanwhile Sightings, x *arbiter.Explanation, when period.Period) (found *Sighting) {
	// A call waits for its own syncs, and for those of the calls before it.
	const mostTimesLonger = 20
	area := cmp.Or(x.Cause.Row().WhenInferred, x.Cause)
	for _, s := range meanwhile {
		first := s.Rises[0]
		isEnough := first.Unit != catalog.Seconds || s.Start >= when.Start-onset ||
			mostTimesLonger*first.During(first.Widen(when)).Level()*1e9 >= float64(x.Facts.Where(fact.IsWork).Median())
		switch {
		case x.Basis != arbiter.Inferred || s.Confidence == low || !s.canProduce(area) || !isEnough:
		case found == nil:
			found = s
		case found.Cause != s.Cause && !Produces(found.Cause, s.Cause):
			return nil
		}
	}
	return found
}

// dropAdviceToLook takes out the sentences that send the reader to a metric which has been read for this time.
func (e *Episode) dropAdviceToLook(h *hypothesis, when period.Period) {
	wasRead := func(sentence string) bool {
		named := slices.DeleteFunc(slices.Clone(catalog.Metrics), func(row catalog.MetricRow) bool {
			return !strings.Contains(string(row.Metric), "_") || !strings.Contains(sentence, row.Metric.Name())
		})
		return len(named) > 0 && !slices.ContainsFunc(named, func(row catalog.MetricRow) bool { return len(e.Series.Covering(row.Metric, when)) == 0 })
	}
	if h.Advice != "" {
		rest := strings.TrimSpace(strings.Join(slices.DeleteFunc(strings.SplitAfter(h.Advice, ". "), wasRead), ""))
		h.Advice = cmp.Or(rest, "Check the CPU, the memory and the disk of the control plane's hosts at this time.")
	}
}
