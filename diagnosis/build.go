package diagnosis

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/bounded"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/internal/diagnosis/incident"
	"github.com/hindspan/hindspan/internal/diagnosis/story"
)

// Report judges what has been added. The conversion's summary gives the inventory and the notes on the input.
// It may be empty, but nothing is then excused as part of a start or a stop.
func (a *Analyzer) Report(summary converter.Summary) (*Report, error) {
	result, err := incident.Judge(incident.Input{
		Each: a.eachFact, Instances: summary.Inventory, Readings: a.readings, Answers: a.answers, Filtered: a.options.Filtered,
		HasTimes: len(summary.Coverage) > 0 || !summary.History.End.IsZero(),
	})
	if err != nil {
		return nil, err
	}
	r := &Report{
		Totals: a.totals, Rates: a.rates.all(), traces: result.Traces,
		Members: []Member{}, Coverage: []Coverage{}, Routine: []string{}, Databases: []Database{}, Down: []Downtime{},
	}
	if a.options.Filtered {
		r.Totals.AllRequests = 0 // what passed is no share of it
	}
	if a.start > 0 {
		r.Totals.Start, r.Totals.End = period.At(a.start), period.At(a.end)
	}
	a.tables.fill(r)
	for _, c := range result.Clusters {
		r.addCluster(c)
	}
	r.Unread = commonest(r.Unread)
	in := input{Analyzer: a, Result: result, Story: story.Tell(result), summary: &summary}
	r.addFindings(result, in.Story)
	r.Timeline, r.Notes, r.Verdict, r.Charts = in.timeline(r), in.notes(), in.verdict(r), in.charts()
	return r, nil
}

func (r *Report) addCluster(c *incident.Judged) {
	r.Totals.Failed += c.Timeouts
	r.Routine = append(r.Routine, c.Routine()...)
	members := c.Members.All()
	for _, m := range members {
		if len(members) > 1 {
			r.Members = append(r.Members, Member{m.Name, c.Name, m.Role, m.SlowCalls, m.SlowSyncs, m.LateHeartbeats, m.PeerTrouble, m.DatabaseBytes, m.QuotaBytes})
		}
		if g := &m.Growth; g.Last.Bytes > g.First.Bytes {
			d := Database{c.Name, m.Name, period.At(g.First.At), period.At(g.Last.At), g.First.Bytes, g.Last.Bytes, m.QuotaBytes, time.Time{}}
			if full := g.FullAt(m.QuotaBytes); full != 0 {
				d.FullAt = period.At(full)
			}
			r.Databases = append(r.Databases, d)
		}
	}
	for _, l := range c.Logs.All {
		if last := len(l.Periods) - 1; last >= 0 {
			start, end := period.At(l.Periods[0].Start), period.At(l.Periods[last].End)
			r.Coverage = append(r.Coverage, Coverage{c.Name, l.Service, l.Instance, l.Audit, showsOf(l), start, end, time.Duration(l.Periods.Total()), 0})
		}
	}
	r.addHistoryCoverage(c)
	for _, i := range c.Inventory.All {
		for _, p := range c.Downtime(i) {
			r.Down = append(r.Down, Downtime{c.Name, i.Service, i.Name, period.At(p.Start), period.At(p.End)})
		}
	}
	for _, w := range c.Warnings.All() {
		r.Unread = append(r.Unread, Warning{w.First.Message, w.First.Service, w.Count, w.IsAlarming, w.First.File, w.First.Line})
	}
}

func showsOf(l *cluster.Log) Shows {
	switch {
	case l.Audit || l.HasAllRequests:
		return ShowsAllRequests
	case l.ShowsRequests():
		return ShowsSlowRequests
	case l.Service == attr.Etcd:
		return ShowsStorage
	}
	return ShowsErrors
}

// commonest returns the first few warnings, with the alarming ones first.
func commonest(all []Warning) []Warning {
	slices.SortFunc(all, func(a, b Warning) int {
		return cmp.Or(count(b.Alarming)-count(a.Alarming), b.Count-a.Count, cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Text, b.Text))
	})
	return append([]Warning{}, all[:min(len(all), rowsKept)]...)
}

func (r *Report) addFindings(result *incident.Result, told *story.Story) {
	// fewestForARate is how many incidents a finding needs before their mean interval says anything.
	const fewestForARate = 3
	r.Findings, r.Incidents = make([]Finding, len(told.Findings)), make([]Incident, len(result.Incidents))
	indexOf := make(map[*incident.Incident]int, len(result.Incidents))
	for n, i := range result.Incidents {
		indexOf[i] = n
	}
	for n, f := range told.Findings {
		r.Findings[n] = Finding{
			Cause: Cause(f.Cause), Title: f.Title, Culprit: f.Culprit, Cluster: f.Worst.Cluster, Start: period.At(f.Start), End: period.At(f.End),
			Incidents: f.Incidents, Requests: f.Requests, EtcdCalls: f.EtcdCalls, Failed: f.Failed, Unanswered: f.Unanswered, Worst: time.Duration(f.Longest),
			ActionNeeded: f.ActionNeeded, Confidence: Confidence(f.Confidence.String()), Signs: f.Signs.String(), Recurs: f.Recurs, Joined: f.Joined,
			Summary: f.Summary, Next: nextStep(f.Advice, f), FlowControl: f.FlowControl,
			Ongoing: f.State != story.Serving, AtEnd: AtEnd(f.State.String()), isUnresolved: f.IsUnresolved, size: f.Size(),
			Victims: countsOf(f.Victims.ByCount()), WorstIncident: indexOf[f.Worst],
		}
		if f.Incidents >= fewestForARate {
			r.Findings[n].Every = time.Duration(f.LastStart-f.Start) / time.Duration(f.Incidents-1)
		}
		for _, i := range f.All {
			p := publicIncident(i)
			p.Finding, p.Ongoing, p.Next = n, told.StateOf[i] != story.Serving, nextStep(i.Advice, f)
			r.Incidents[indexOf[i]] = p
			r.Findings[n].Sighted += time.Duration(i.Sighted())
		}
	}
}

func nextStep(advice string, f *story.Finding) string {
	if !f.ActionNeeded {
		return "Nothing, unless this grows worse."
	}
	return advice
}

func publicIncident(i *incident.Incident) Incident {
	h := &i.Harm
	p := Incident{
		Start: period.At(i.Start), End: period.At(i.End), Cluster: i.Cluster, Cause: Cause(i.Cause), Culprit: i.Culprit, Title: i.Title,
		Confidence: Confidence(i.Confidence.String()), Summary: i.Summary, Scope: i.Scope, size: i.Totals().Size(),
		Requests: h.Requests, EtcdCalls: h.EtcdCalls, Failed: h.Failed(), FailedEtcdCalls: h.FailedCalls.Count, Worst: time.Duration(i.Worst),
		Unanswered: h.Unanswered, Abridged: i.IsAbridged, ActionNeeded: i.ActionNeeded, Undated: i.IsUndated, Traces: i.Traces,
		FailedClients: topCounts(&h.ByClient), FailedResources: topCounts(&h.ByResource),
	}
	if p.IsCritical = i.IsCritical(); i.Last != nil {
		p.Witness, p.WitnessFile = evidence.Source{Cluster: i.Cluster, Service: i.Last.Service, Instance: i.Last.Instance}, i.Last.File
	}
	if !i.IsUnresolved {
		p.OpenUntil = period.At(i.Over())
	}
	// Fewer requests than were slow means that the counts cover only some API servers.
	if h.AllRequests >= max(h.Requests, h.Failed()) {
		p.AllRequests = h.AllRequests
	}
	for _, e := range i.Evidence {
		p.Evidence = append(p.Evidence, Evidence(e))
	}
	for _, e := range i.Events {
		p.Events = append(p.Events, publicEvent(e))
	}
	for _, f := range i.Stalls {
		p.Stalls = append(p.Stalls, Stall{period.At(f.Start), period.At(f.End), f.Name, f.Instance})
	}
	for _, f := range i.Refusals {
		p.Refused = append(p.Refused, refusedRequest(f))
	}
	p.addDamage(i)
	p.addChain(i.Chain)
	return p
}

func publicEvent(e incident.Event) Event {
	event := Event{Time: period.At(e.Start), Text: e.Text, Damage: e.IsDamage, File: e.File, Line: e.Line}
	switch e.Service {
	case attr.Etcd:
		event.Member = e.Member()
	case attr.APIServer:
		event.Server = e.Instance
	}
	return event
}

func refusedRequest(f *fact.Fact) Request {
	r := Request{Start: period.At(f.Start - f.Amount), Duration: time.Duration(f.Amount), Client: f.Client, Object: f.Object, File: f.File, Line: f.Line}
	r.Name = strings.TrimSpace(cmp.Or(strings.ToUpper(f.Verb), "Request for") + " " + cmp.Or(f.Resource, f.Object))
	if r.Error = "timed out, or lost its client"; f.Kind == fact.Refusal {
		r.Error = cmp.Or(f.Message, fact.DescribeStatus(f.Status))
	}
	return r
}

func topCounts(t *bounded.Tally) []Count {
	const kept = 5
	rows := t.ByCount()
	return countsOf(rows[:min(len(rows), kept)])
}

func countsOf(rows []bounded.Row) (counts []Count) {
	for _, row := range rows {
		counts = append(counts, Count{row.Name, int(row.Count)})
	}
	return counts
}

func publicEffect(e incident.Effect) Effect {
	effect := Effect{Kind: EffectKind(e.Kind), Count: e.Count, Text: e.Text}
	if e.First != nil {
		effect.Time, effect.File, effect.Line = period.At(e.First.Start), e.First.File, e.First.Line
	}
	return effect
}

func (i *Incident) addDamage(from *incident.Incident) {
	for _, e := range append(from.Harm.Effects(), from.Effects...) {
		effect := publicEffect(e)
		i.Effects, i.Damage = append(i.Effects, effect), append(i.Damage, effect.String())
	}
	if from.MoreEffects > 0 {
		i.Damage = append(i.Damage, "and "+words.Number(from.MoreEffects)+" more like these")
	}
}

// addChain leaves out a single link, which is no chain.
func (i *Incident) addChain(chain incident.Chain) {
	if len(chain) < 2 {
		return
	}
	var now int64
	for _, link := range chain {
		now = max(now, link.At) // which differ only by rounding
		i.Chain, i.ChainTimes = append(i.Chain, link.Text), append(i.ChainTimes, period.At(now))
	}
}
