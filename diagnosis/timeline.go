package diagnosis

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/internal/diagnosis/incident"
)

// Moment is one line of the timeline.
type Moment struct {
	Time    time.Time  `json:"time"`
	Cluster string     `json:"cluster,omitempty"`
	Kind    MomentKind `json:"kind"`
	Text    string     `json:"text"`
	// File and Line are the place that shows it, if one line does.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// MomentKind says what a moment is. More will be added.
type MomentKind string

// The kinds of moment.
const (
	// MomentCause is the start of an incident, with how long it lasted. MomentRecovery is the end of some of its damage.
	MomentCause    MomentKind = "cause"
	MomentDamage   MomentKind = "damage"
	MomentRecovery MomentKind = "recovery"
	// MomentLeader says who led etcd.
	MomentLeader MomentKind = "leader"
	// MomentEnd is the end of the logs, with what was not over by then.
	MomentEnd MomentKind = "end"
)

// timelineIncidents is how many incidents a timeline tells of. More would not fit a screen.
const timelineIncidents = 8

func (in input) timeline(r *Report) []Moment {
	moments := []Moment{}
	told := gravest(r, in.Result)
	ending := in.ending()
	for _, c := range in.Clusters {
		s := telling{Judged: c, ending: ending}
		for _, n := range told {
			if i := &r.Incidents[n]; i.Cluster == c.Name {
				s.tell(i, in.Incidents[n])
			}
		}
		if len(s.moments) > 0 {
			s.addLeaders()
			s.addLeases()
			s.addEnd(r)
			moments = append(moments, s.moments...)
		}
	}
	slices.SortStableFunc(moments, func(a, b Moment) int { return a.Time.Compare(b.Time) })
	return moments
}

// gravest returns the indexes of the incidents to tell of, in order. Each finding gets its worst and its first before any gets more.
func gravest(r *Report, result *incident.Result) []int {
	var worst, first, rest []int
	isTold := map[int]bool{}
	for n := range r.Incidents {
		switch i := &r.Incidents[n]; {
		case !i.ActionNeeded:
			continue
		case r.Findings[i.Finding].WorstIncident == n:
			worst = append(worst, n)
		case !isTold[i.Finding]:
			first = append(first, n)
		default:
			rest = append(rest, n)
		}
		isTold[r.Incidents[n].Finding] = true
	}
	byFinding := func(a, b int) int { return r.Incidents[a].Finding - r.Incidents[b].Finding }
	slices.SortFunc(worst, byFinding)
	slices.SortFunc(first, byFinding)
	slices.SortStableFunc(rest, func(a, b int) int { return incident.CompareGravity(result.Incidents[b], result.Incidents[a]) })
	all := slices.Concat(worst, first, rest)
	return slices.Sorted(slices.Values(all[:min(len(all), timelineIncidents)]))
}

// telling is one cluster's timeline.
type telling struct {
	*incident.Judged
	moments []Moment
	ending  string
	// told holds the times of the incidents in it, with their aftermath.
	told period.List
}

func (s *telling) add(at time.Time, kind MomentKind, text, file string, line int) {
	s.moments = append(s.moments, Moment{at, s.Name, kind, text, file, line})
}

func (s *telling) tell(i *Incident, from *incident.Incident) {
	s.told = s.told.Add(period.Period{Start: i.Start.UnixNano() - fact.Calm, End: i.End.UnixNano() + fact.Minute})
	text := i.Name()
	if harm := i.Size(); harm != "" {
		text += ": " + harm
	}
	if i.Undated {
		text += ", by a dump or a table, which does not say since when"
	}
	// Filters may have dropped the rest of any incident.
	if lasted := i.End.Sub(i.Start); !i.Ongoing && lasted >= time.Second && !s.Filtered && !fact.IsDamage(from.Last) {
		text += "; over after " + words.Duration(lasted)
	}
	if f := from.Trigger.First; f != nil {
		s.add(period.At(f.Start), MomentCause, from.Trigger.Text, f.File, f.Line)
	}
	s.add(i.Start, MomentCause, text, "", 0)
	for _, e := range from.Effects {
		switch f := e.First; {
		case e.Kind == catalog.FailedProbe:
		case e.Kind == catalog.Restart && i.Cause == CauseEtcdUnavailable && f.Service == attr.Etcd:
			s.add(period.At(f.Start), MomentRecovery, e.Text, f.File, f.Line)
		default:
			s.add(period.At(f.Start), MomentDamage, e.Text, f.File, f.Line)
		}
	}
}

// addLeaders says who led etcd when the story begins, and each change during one of its incidents.
func (s *telling) addLeaders() {
	const mostChanges = 6
	leaders, changes := s.History.Leaders, 0
	if len(s.Members.All()) < 2 && leaders.Voters() < 2 {
		return
	}
	began := s.moments[0].Time
	for n, f := range leaders {
		leader := s.Members.NameOf(f.Subject)
		isLastBefore := f.Start < began.UnixNano() && (n+1 == len(leaders) || leaders[n+1].Start >= began.UnixNano())
		switch {
		case isLastBefore:
			s.moments = slices.Insert(s.moments, 0, Moment{began, s.Name, MomentLeader, leader + " is etcd's leader", f.File, f.Line})
		case s.told.Holds(f.Start, f.Start) && changes < mostChanges:
			s.add(period.At(f.Start), MomentLeader, leader+" became etcd's leader", f.File, f.Line)
			changes++
		}
	}
}

// addLeases says who took over a lease that was lost in an incident. A program that gets it much later was
// a standby meanwhile, so its log does not show that there was no leader.
func (s *telling) addLeases() {
	const longestTakeOver = 5 * fact.Minute
	for _, own := range s.History.Leases.By(func(f *fact.Fact) string { return f.Service }) {
		var lost *fact.Fact
		for _, f := range own {
			switch {
			case f.Signal == evidence.LeaseLost && s.told.Holds(f.Start, f.Start):
				if lost == nil || f.Start-lost.Start > longestTakeOver {
					lost = f
				}
			case f.Signal == evidence.LeaseAcquired && lost != nil && f.Start-lost.Start <= longestTakeOver:
				text := fmt.Sprintf("%s acquired its lease, %s after that was lost", f.Actor(), words.Duration(f.Start-lost.Start))
				s.add(period.At(f.Start), MomentRecovery, text, f.File, f.Line)
				lost = nil
			}
		}
	}
}

func (s *telling) addEnd(r *Report) {
	var ongoing []string
	end := s.End()
	for n := range r.Findings {
		if f := &r.Findings[n]; f.Cluster == s.Name && f.ActionNeeded && f.Ongoing && len(ongoing) < timelineIncidents {
			ongoing, end = append(ongoing, "this "+f.atEnd()+": "+f.Name()), max(end, f.End.UnixNano())
		}
	}
	switch {
	case len(ongoing) > 0:
		s.add(period.At(end), MomentEnd, s.ending+", and "+strings.Join(ongoing, "; "), "", 0)
	case end > 0 && s.Filtered:
		s.add(period.At(end), MomentEnd, s.ending, "", 0)
	case end > 0:
		s.add(period.At(end), MomentEnd, s.ending+", and things work again", "", 0)
	}
}
