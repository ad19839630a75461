package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/bounded"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/words"
)

const (
	// shortestSide is the least time over which a rate means anything.
	shortestSide = 30 * time.Second
	// A rate has changed if it is clearlyMore times the other. Finding nothing afterwards means
	// something only where the earlier rate would have given fewestExpected.
	clearlyMore, fewestExpected = 1.5, 5
	rowsKept                    = 10
	// mostNamed is how many findings a sentence or a table names.
	mostNamed = 20
)

// Change says how something differs afterwards.
type Change string

// The changes. Unknown stands in for Gone and Better where the sides cannot show those.
const (
	New     Change = "new"
	Gone    Change = "gone"
	Worse   Change = "worse"
	Better  Change = "better"
	Same    Change = "same"
	Unknown Change = "unknown"
)

// Comparison is the whole result. Its JSON form is documented in docs/usage.md.
type Comparison struct {
	Change Change `json:"change"`
	Text   string `json:"text"`
	// Doubts says why the sides cannot show an improvement. It is empty if they can.
	Doubts   []string  `json:"doubts"`
	Before   Outline   `json:"before"`
	After    Outline   `json:"after"`
	Findings []Finding `json:"findings"`
	// These hold seconds of slow time in a minute.
	Activities []Row `json:"activities"`
	Clients    []Row `json:"clients"`
	Resources  []Row `json:"resources"`
	// P99 is in seconds, by verb and resource, and Load in requests a second, by client. Both need a log of all requests on each side.
	P99  []Row `json:"p99"`
	Load []Row `json:"load"`

	knowsTraffic bool
}

// Outline describes one side.
type Outline struct {
	Status          diagnosis.Status `json:"status"`
	Logs            []string         `json:"logs"`
	Covered         time.Duration    `json:"covered_ns"`
	SlowPerMinute   float64          `json:"slow_per_minute"`
	FailedPerMinute float64          `json:"failed_per_minute"`
}

// Finding is one that calls for action on either side. Its rates count the slow and the failed work that it caused, in a minute.
type Finding struct {
	Cause   diagnosis.Cause `json:"cause"`
	Culprit string          `json:"culprit"`
	Change  Change          `json:"change"`
	Before  float64         `json:"before"`
	After   float64         `json:"after"`

	wasThere, isThere bool
	before, after     severity
	// lacksTraffic is set if the later side has too few of the requests that it harmed to show an improvement.
	lacksTraffic bool
}

// severity is how bad a finding was on one side. Its rate does not show that, since fewer requests get through a worse stall.
type severity struct {
	failed  int
	worst   time.Duration
	victims []diagnosis.Count
}

func (s *severity) add(f diagnosis.Finding) {
	s.failed, s.worst = s.failed+f.Failed, max(s.worst, f.Worst)
	s.victims = append(s.victims, f.Victims...)
}

// Row is one name's rate on both sides.
type Row struct {
	Name   string  `json:"name"`
	Before float64 `json:"before"`
	After  float64 `json:"after"`
}

// Sides compares two sides, each with the summary of its conversion. split is zero unless they are parts of one input.
func Sides(before, after *Side, summaries [2]converter.Summary, split time.Time) (*Comparison, error) {
	c := &Comparison{Findings: []Finding{}}
	var reports [2]*diagnosis.Report
	for n, side := range []*Side{before, after} {
		var err error
		if reports[n], err = side.Report(summaries[n]); err != nil {
			return nil, err
		}
	}
	if !split.IsZero() {
		for _, l := range quietAfter(split, reports[0].Coverage, reports[1].Coverage) {
			reports[1].Coverage = append(reports[1].Coverage, l)
			after.addLog(kindOfLog(evidence.Source{Service: l.Service, Audit: l.Audit}))
		}
	}
	c.Before, c.After = outline(before, reports[0]), outline(after, reports[1])
	c.Doubts = append(c.doubts(), c.doubtsOnCoverage(reports[0].Coverage, reports[1].Coverage)...)
	if !split.IsZero() && min(c.Before.Covered, c.After.Covered) == 0 {
		c.Doubts = []string{"the split at " + words.Period(split.UTC(), split.UTC()) + " lies outside the time that the logs cover"}
	}
	c.addFindings(reports[0], reports[1])
	for n := range c.Findings {
		f := &c.Findings[n]
		f.lacksTraffic = lacksTraffic(f, &before.requests, &after.requests)
		f.Change = c.changeOf(f)
	}
	c.knowsTraffic = before.requests.Count > 0
	c.Activities = c.rows(before.activities, after.activities)
	c.Clients = c.rows(before.clients, after.clients)
	c.Resources = c.rows(before.resources, after.resources)
	c.P99, c.Load = compareTraffic(before, after)
	c.Change, c.Text = c.conclude()
	return c, nil
}

func outline(s *Side, r *diagnosis.Report) Outline {
	o := Outline{Status: r.Verdict.Status, Logs: append([]string{}, s.logs...)}
	o.Covered = time.Duration(period.Union(s.periods).Total())
	slices.Sort(o.Logs)
	o.SlowPerMinute = o.perMinute(float64(cmp.Or(r.Totals.Requests, r.Totals.EtcdCalls)))
	o.FailedPerMinute = o.perMinute(float64(r.Totals.Failed))
	return o
}

// perMinute is 0 where nothing shows the time that was covered.
func (o *Outline) perMinute(amount float64) float64 {
	if o.Covered <= 0 {
		return 0
	}
	return amount / o.Covered.Minutes()
}

func (c *Comparison) doubts() []string {
	doubts := []string{}
	if !slices.Equal(c.Before.Logs, c.After.Logs) {
		doubts = append(doubts, fmt.Sprintf("the sides have different kinds of log (%s; %s)", listLogs(c.Before.Logs), listLogs(c.After.Logs)))
	}
	if min(c.Before.Covered, c.After.Covered) < shortestSide {
		doubts = append(doubts, "the logs of one side cover under "+shortestSide.String())
	}
	if c.After.Status == diagnosis.StatusInconclusive {
		doubts = append(doubts, "the verdict on the later side is inconclusive")
	}
	return doubts
}

func listLogs(logs []string) string { return cmp.Or(strings.Join(logs, ", "), "none") }

func (c *Comparison) addFindings(before, after *diagnosis.Report) {
	// History counts no requests, so what only it shows is weighed by its seconds.
	harm := func(f diagnosis.Finding) float64 {
		return float64(cmp.Or(max(f.Requests, f.EtcdCalls, f.Failed), max(f.Incidents, int(f.Sighted.Seconds()))))
	}
	indexOf := map[string]int{}
	rowOf := func(f diagnosis.Finding) *Finding {
		row := Finding{Cause: f.Cause, Culprit: f.Culprit}
		if _, isKnown := indexOf[row.name()]; !isKnown {
			indexOf[row.name()], c.Findings = len(c.Findings), append(c.Findings, row)
		}
		return &c.Findings[indexOf[row.name()]]
	}
	for _, f := range after.Findings {
		row := rowOf(f)
		row.After, row.isThere = row.After+c.After.perMinute(harm(f)), row.isThere || f.ActionNeeded
		row.after.add(f)
	}
	for _, f := range before.Findings {
		row := rowOf(f)
		row.Before, row.wasThere = row.Before+c.Before.perMinute(harm(f)), row.wasThere || f.ActionNeeded
		row.before.add(f)
	}
	c.Findings = slices.DeleteFunc(c.Findings, func(f Finding) bool { return !f.wasThere && !f.isThere })
}

func (c *Comparison) changeOf(f *Finding) Change {
	wouldHaveShown := f.Before*c.After.Covered.Minutes() >= fewestExpected || c.After.Covered >= c.Before.Covered
	seemsBetter := !f.isThere || f.Before > clearlyMore*f.After
	switch {
	case !f.wasThere:
		return New
	case c.howGraver(f) != "":
		return Worse
	case seemsBetter && (len(c.Doubts) > 0 || !wouldHaveShown || f.lacksTraffic), c.Before.Covered <= 0:
		return Unknown
	case !f.isThere:
		return Gone
	case seemsBetter:
		return Better
	case f.After > clearlyMore*f.Before:
		return Worse
	}
	return Same
}

// howGraver says how a finding became worse whatever its rate did, or is empty.
func (c *Comparison) howGraver(f *Finding) string {
	// The longest wait varies much by chance, and a few requests fail in any incident.
	const farLonger, longWait, manyFailed = 3, 5 * time.Second, 10
	failedBefore, failedAfter := c.Before.perMinute(float64(f.before.failed)), c.After.perMinute(float64(f.after.failed))
	switch {
	case !f.wasThere || !f.isThere || c.Before.Covered <= 0:
		return ""
	case f.after.failed >= manyFailed && failedAfter > clearlyMore*failedBefore:
		return fmt.Sprintf(", since its failed requests went from %.1f to %.1f a minute", failedBefore, failedAfter)
	case f.before.worst > 0 && f.after.worst >= max(longWait, farLonger*f.before.worst):
		return ", since its longest wait went from " + words.Duration(f.before.worst) + " to " + words.Duration(f.after.worst)
	}
	return ""
}

// rows returns the names whose time changed most.
func (c *Comparison) rows(before, after bounded.Tally) []Row {
	var both bounded.Tally
	both.AddAll(&before)
	both.AddAll(&after)
	rows := []Row{}
	for _, row := range both.ByTime() {
		earlier, later := time.Duration(before.Get(row.Name).Total), time.Duration(after.Get(row.Name).Total)
		rows = append(rows, Row{row.Name, c.Before.perMinute(earlier.Seconds()), c.After.perMinute(later.Seconds())})
	}
	return mostChanged(rows)
}

func mostChanged(rows []Row) []Row {
	difference := func(r Row) float64 { return max(r.After-r.Before, r.Before-r.After) }
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(difference(b), difference(a)), cmp.Compare(a.Name, b.Name))
	})
	return rows[:min(len(rows), rowsKept)]
}

func (c *Comparison) conclude() (Change, string) {
	with := func(changes ...Change) string {
		var names []string
		for _, f := range c.Findings {
			if slices.Contains(changes, f.Change) {
				change := strings.Replace(string(f.Change), string(Same), "unchanged", 1)
				names = append(names, f.name()+" is "+change+c.howGraver(&f))
			}
		}
		if more := len(names) - mostNamed; more > 0 {
			names = append(names[:mostNamed], "and "+words.Number(more)+" more")
		}
		return strings.Join(names, "; ")
	}
	bad, good := with(New, Worse), with(Gone, Better)
	untested := slices.IndexFunc(c.Findings, func(f Finding) bool { return f.Change == Unknown && f.lacksTraffic })
	switch {
	case len(c.Doubts) > 0 && !c.brokeDown():
		return Unknown, "Cannot tell, because " + strings.Join(c.Doubts, ", and ") + "."
	case bad != "" && good != "":
		return Worse, "The trouble changed: " + bad + "; " + good + "."
	case bad != "":
		return Worse, "Worse: " + bad + "."
	case untested >= 0:
		f := &c.Findings[untested]
		return Unknown, "Cannot tell, because the later side has too few of the requests that " + f.name() + " harmed, such as " + f.before.victims[0].Name + "."
	case with(Unknown) != "":
		return Unknown, "Cannot tell, because the later side is too short to show whether rare trouble is gone."
	case good != "" && !c.knowsTraffic:
		return Better, "Better: " + good + ". No log here has all requests, so this assumes that the traffic stayed the same."
	case good != "":
		return Better, "Better: " + good + "."
	case len(c.Findings) == 0:
		return Same, "The same: nothing needs action on either side."
	}
	return Same, "The same: " + with(Same) + "."
}

// brokeDown reports a healthy side that is followed by one which needs action. That is worse however
// little the later side shows, provided that the earlier side had the logs in which the trouble would have shown.
func (c *Comparison) brokeDown() bool {
	isNewKind := func(kind string) bool { return !slices.Contains(c.Before.Logs, kind) }
	wouldHaveShown := c.Before.Covered >= shortestSide && !slices.ContainsFunc(c.After.Logs, isNewKind)
	return c.Before.Status == diagnosis.StatusOK && c.After.Status == diagnosis.StatusAction && wouldHaveShown
}

func (f *Finding) name() string {
	if f.Culprit == "" {
		return string(f.Cause)
	}
	return fmt.Sprintf("%s (%s)", f.Cause, f.Culprit)
}
