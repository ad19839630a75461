// Package htmlreport writes a report as one page that loads nothing from the network.
package htmlreport

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/safejson"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/command/spool"
	"github.com/hindspan/hindspan/semconv"
)

//go:embed assets
var assets embed.FS

// scripts run as one module, in this order.
var scripts = []string{"common.js", "state.js", "summary.js", "timeline.js", "flame.js", "requests.js", "trace.js", "main.js"}

const (
	mostFindings = 50
	mostMarks    = 2000
)

// Page gathers traces in bounded memory: aggregates of all, and the full detail of those that the report turns out to need.
type Page struct {
	spool      spool.Spool
	details    details
	aggregates aggregates
	// withError counts the traces whose root has an error, a client's own included.
	withError int
}

// Add takes some whole traces.
func (p *Page) Add(ctx context.Context, traces ptrace.Traces) error { return p.spool.Add(ctx, traces) }

func (p *Page) gather(r *diagnosis.Report) error {
	var repeats spantree.Repeats
	wanted := newWanted(r)
	return p.spool.Replay(func(traces ptrace.Traces) error {
		for _, root := range spantree.Build(traces) {
			if root.Kind == semconv.KindIncident || repeats.Add(root) {
				continue
			}
			counted := root.CountsAsSlowTime()
			p.details.offer(root, counted, wanted.rank(root))
			p.aggregates.add(root, counted)
			if root.Failed() && root.Kind != semconv.KindStall {
				p.withError++
			}
		}
		return nil
	})
}

// mark is an incident on the timeline, in milliseconds since 1970.
type mark struct {
	Start  int64             `json:"start"`
	End    int64             `json:"end"`
	Cause  diagnosis.Cause   `json:"cause"`
	Events []diagnosis.Event `json:"events,omitempty"`
}

type pageData struct {
	Report diagnosis.Report `json:"report"`
	// Findings and Incidents count all of them, shown or not.
	Findings  int               `json:"findings"`
	Incidents int               `json:"incidents"`
	WithError int               `json:"withError"`
	Marks     []mark            `json:"marks"`
	Traces    []json.RawMessage `json:"traces"`
	Frames    []frame           `json:"frames"`
	Width     int64             `json:"bucketWidth"`
	Buckets   []bucketData      `json:"buckets"`
}

func (p *Page) data(r *diagnosis.Report) pageData {
	d := pageData{Report: *r, Findings: len(r.Findings), WithError: p.withError, Marks: []mark{}, Traces: p.details.sorted()}
	for i := range r.Findings {
		d.Incidents += r.Findings[i].Incidents
	}
	d.Frames, d.Width, d.Buckets = p.aggregates.export()
	// The page shows each finding's worst incident, and only marks the others.
	d.Report.Findings, d.Report.Incidents = slices.Clone(r.Findings[:min(len(r.Findings), mostFindings)]), []diagnosis.Incident{}
	for i := range d.Report.Findings {
		f := &d.Report.Findings[i]
		worst := r.Incidents[f.WorstIncident]
		worst.Damage = damageOf(r, f)
		d.Report.Incidents, f.WorstIncident = append(d.Report.Incidents, worst), i
	}
	worstFirst := slices.Clone(r.Incidents)
	slices.SortStableFunc(worstFirst, func(a, b diagnosis.Incident) int { return cmp.Compare(b.Worst, a.Worst) })
	for _, i := range worstFirst[:min(len(worstFirst), mostMarks)] {
		d.Marks = append(d.Marks, mark{i.Start.UnixMilli(), i.End.UnixMilli() + 1, i.Cause, i.Events})
	}
	return d
}

// damageOf lists the damage of all a finding's incidents.
func damageOf(r *diagnosis.Report, f *diagnosis.Finding) (all []string) {
	const most = 100
	for n := range r.Incidents {
		i := &r.Incidents[n]
		switch {
		case len(i.Damage) == 0 || !f.Holds(i):
		case f.Incidents == 1:
			return i.Damage
		case len(all) == most:
			return append(all, "and in more incidents; --format json has more")
		default:
			all = append(all, "from "+i.Start.Format(time.DateTime)+", "+strings.Join(i.Damage, "; "))
		}
	}
	return all
}

func asset(name string) string {
	text, _ := assets.ReadFile("assets/" + name) // embedded, and a test runs the page
	return string(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// Write writes the page. Text from logs reaches it only as JSON, in which
// encoding/json escapes every <, and the scripts only ever set it as text.
// The content security policy allows nothing but our own script and style.
func (p *Page) Write(w io.Writer, r *diagnosis.Report) error {
	if err := p.gather(r); err != nil {
		return err
	}
	var script strings.Builder
	for _, name := range scripts {
		script.WriteString(asset(name))
	}
	style := asset("style.css")
	policy := "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; script-src " + digest(script.String()) + "; style-src " + digest(style)
	page := strings.NewReplacer("{{policy}}", policy, "/*{{style}}*/", style, "/*{{script}}*/", script.String()).Replace(asset("page.html"))
	before, after, _ := strings.Cut(page, "{{data}}")
	data, err := safejson.Marshal(p.data(r), "")
	if err != nil {
		return err
	}
	_, err = w.Write(slices.Concat([]byte(before), data, []byte(after)))
	return err
}
