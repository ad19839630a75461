package document

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/words"
)

// heading adds the time if that is all that tells a finding from another.
func (b *reportBuilder) heading(n int) string {
	f := &b.Findings[n]
	title := fmt.Sprintf("%d. %s", n+1, f.Name())
	if f.Cluster != "" {
		title += " in " + f.Cluster
	}
	for other := range First(b.Findings, b.FullFindings) {
		if o := &b.Findings[other]; other != n && o.Cluster == f.Cluster && o.Name() == f.Name() {
			return title + ", from " + f.Start.Format(b.clock)
		}
	}
	return title
}

func (b *reportBuilder) finding(n int) (d Document) {
	f := &b.Findings[n]
	worst := &b.Incidents[f.WorstIncident]
	d.Heading(b.heading(n))
	switch {
	case worst.Undated:
		d.Field("When", "Not known, since only a dump or a table shows it")
	case f.Incidents == 1:
		d.Field("When", words.Period(f.Start, f.End)+prefixed(": ", sizeOf(worst))+prefixed("; ", crashesOf(f)))
	default:
		b.times(&d, n)
	}
	d.Field("Recurs", f.Recurs)
	what := f.Summary
	if f.Joined > 0 {
		what += " For " + words.Number(f.Joined) + " of these times the evidence shows only a vaguer cause, which fits this one."
	}
	if f.Incidents > 1 && f.Cause == worst.Cause {
		what = "The worst of these began at " + worst.Start.Format(b.clock) + ". " + what
	}
	d.Field("What", what)
	confidence := fmt.Sprintf("%s, with %s confidence", f.Cause, f.Confidence)
	if f.Confidence != worst.Confidence && f.Cause == worst.Cause {
		confidence = fmt.Sprintf("%s, with %s confidence (%s at some of the other times)", f.Cause, worst.Confidence, f.Confidence)
	}
	d.Field("Cause", confidence+"; see docs/causes.md#"+string(f.Cause))
	if f.Incidents == 1 || scopeIfTelling(f, worst) == "" {
		d.Field("Affected", worst.Scope)
	}
	d.Field("Chain", b.longestChain(n))
	d.Items("Evidence", worst.Evidence)
	d.Field("Damage", b.damage(n)...)
	d.Field("Failed", describeCounts("by client: ", worst.FailedClients), describeCounts("by resource: ", worst.FailedResources))
	d.Field("Next", f.Next)
	if b.Everything && f.ActionNeeded {
		d.Code("This caps all requests of the client's user. Apply it with kubectl apply -f, and undo it with kubectl delete -f.", f.FlowControl)
	}
	return d
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

// crashesOf returns a finding's signs if they have no length, since its evidence then does not add them up.
func crashesOf(f *diagnosis.Finding) string {
	if f.Worst > 0 {
		return ""
	}
	return f.Signs
}

func sizeOf(i *diagnosis.Incident) string {
	size := i.Size()
	if i.AllRequests > 0 && i.Requests+i.Failed > 0 {
		size += "; that time had " + words.Count(i.AllRequests, "request") + " in all"
	}
	return size
}

// times lists the gravest of a finding's incidents, each with its own members and size.
func (b *reportBuilder) times(d *Document, n int) {
	f := &b.Findings[n]
	all := words.Count(f.Incidents, "time") + " from " + words.Period(f.Start, f.End)
	d.Field("When", all+prefixed(": ", f.Size())+prefixed("; ", f.Signs))
	var lines []string
	for _, i := range b.gravest(n) {
		when := i.Start.Format(b.clock)
		if i.End.Unix() != i.Start.Unix() {
			when += " to " + i.End.Format(time.TimeOnly)
		}
		lines = append(lines, when+prefixed(": ", sizeOf(i))+prefixed("; on ", scopeIfTelling(f, i)))
	}
	if left := f.Incidents - len(lines); left > 0 {
		lines = append(lines, "and "+words.Count(left, "more time"))
	}
	d.Field("Times", lines...)
}

// scopeIfTelling leaves out the members that the finding's name gives already.
func scopeIfTelling(f *diagnosis.Finding, i *diagnosis.Incident) string {
	if f.Culprit != "" && i.Culprit == f.Culprit {
		return ""
	}
	return i.Scope
}

// gravest returns the worst few of a finding's incidents, in order of time.
func (b *reportBuilder) gravest(n int) []*diagnosis.Incident {
	all := slices.Clone(b.incidentsOf[n])
	worst := &b.Incidents[b.Findings[n].WorstIncident]
	weight := func(i *diagnosis.Incident) int {
		if i == worst {
			return math.MaxInt
		}
		return len(i.Effects)
	}
	slices.SortStableFunc(all, func(x, y *diagnosis.Incident) int {
		return cmp.Or(cmp.Compare(weight(y), weight(x)), cmp.Compare(y.Worst, x.Worst))
	})
	all = First(all, b.Rows)
	slices.SortStableFunc(all, func(x, y *diagnosis.Incident) int { return x.Start.Compare(y.Start) })
	return all
}

// longestChain need not be the worst incident's.
func (b *reportBuilder) longestChain(n int) string {
	worst := &b.Incidents[b.Findings[n].WorstIncident]
	longest := worst
	for _, i := range b.incidentsOf[n] {
		if len(i.Chain) > len(longest.Chain) {
			longest = i
		}
	}
	text := strings.Join(longest.Chain, ", then ")
	if longest != worst {
		text = "at " + longest.Start.Format(b.clock) + ", " + text
	}
	return text
}

// damage lists that of all a finding's incidents. Past the first few pieces, only lost leases are shown.
func (b *reportBuilder) damage(n int) (lines []string) {
	usual, hidden := 2*b.Rows, 0
	for _, i := range b.incidentsOf[n] {
		hidden += len(i.Damage) - len(i.Effects)
		for _, e := range i.Effects {
			switch {
			case len(lines) >= 2*usual, len(lines) >= usual && e.Kind != diagnosis.EffectLostLease:
				hidden++
			case len(b.incidentsOf[n]) > 1 && e.Time.IsZero():
				lines = append(lines, "from "+i.Start.Format(b.clock)+", "+e.String())
			default:
				lines = append(lines, e.String())
			}
		}
	}
	if hidden > 0 {
		lines = append(lines, "and "+words.Number(hidden)+" more, which --format json has")
	}
	return lines
}

func describeCounts(lead string, counts []diagnosis.Count) string {
	var parts []string
	for _, c := range counts {
		parts = append(parts, c.Name+" ("+words.Number(c.Requests)+")")
	}
	return prefixed(lead, strings.Join(parts, ", "))
}

// otherFindings gives a line to each finding that is not told in full.
func (b *reportBuilder) otherFindings(d *Document, told int) {
	type finding = diagnosis.Finding
	rest := b.Findings[told:]
	AddTable(d, "Other findings", First(rest, b.BriefFindings),
		Words("Needs action", func(f finding) string { return map[bool]string{true: "yes", false: "no"}[f.ActionNeeded] }),
		Words("Began", func(f finding) string { return f.Start.Format(b.clock) }),
		Count("Incidents", func(f finding) int { return f.Incidents }),
		Words("Cluster", func(f finding) string { return f.Cluster }),
		Words("Finding", func(f finding) string {
			return f.Name() + prefixed(": ", f.Size())
		}))
	if left := len(rest) - b.BriefFindings; left > 0 {
		d.Paragraph(Faint, "", "And "+words.Count(left, "more finding")+", which --format json has.")
	}
}
