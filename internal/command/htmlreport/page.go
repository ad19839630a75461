// Package htmlreport writes a report as one page that loads nothing from the network.
//
// The page has the report's document, and the data for three linked views: a timeline, a flame graph
// and a list of traces. The traces wait in a temporary file until the diagnosis is known. Totals of all
// of them then go into the page, and as many whole ones as fit, spread over the incidents.
package htmlreport

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"io"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/safejson"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/command/document"
	"github.com/hindspan/hindspan/internal/command/top"
	"github.com/hindspan/hindspan/internal/explain"
	"github.com/hindspan/hindspan/internal/explain/spool"
	"github.com/hindspan/hindspan/semconv"
)

//go:embed assets
var assets embed.FS

// scripts run as one module, in this order.
var scripts = []string{"common.js", "state.js", "omissions.js", "summary.js", "lanes.js", "timeline.js", "charts.js", "flame.js", "requests.js", "trace.js", "main.js"}

// Page gathers traces in bounded memory: aggregates of all, and the full detail of those that the report turns out to need.
type Page struct {
	*top.Top
	spool      spool.Spool
	details    details
	aggregates aggregates
	shading    shading
	traces     int
}

// New returns an empty Page.
func New() *Page { return &Page{Top: top.New(top.Query{Limit: document.Verbose.Rows})} }

// AddTraces takes some whole traces.
func (p *Page) AddTraces(ctx context.Context, traces ptrace.Traces) error {
	return p.spool.Add(ctx, traces)
}

// judged is a trace with its cause spans. incident is -1 if it belongs to none.
type judged struct {
	root     *spantree.Node
	incident int
}

func (p *Page) gather(r *diagnosis.Report) error {
	var repeats spantree.Repeats
	wanted := newWanted(r)
	addCauses := func(traces ptrace.Traces) (all []judged) {
		causes := explain.Causes{Into: ptrace.NewTraces()}
		for _, root := range spantree.BuildOriginals(traces) {
			incident, belongs := r.IncidentOf(root.Cluster, root.TraceID())
			if belongs {
				causes.Add(root, wanted.incidents[incident].Named)
			} else {
				incident = -1
			}
			all = append(all, judged{root, incident})
		}
		return all
	}
	return spool.ReplayPrepared(&p.spool, addCauses, func(all []judged) error {
		for _, t := range all {
			if !repeats.Add(t.root) && !attr.Bool(t.root.Resource, semconv.Bystander) {
				p.add(t.root, wanted.rank(t.root, t.incident))
			}
		}
		return nil
	})
}

func (p *Page) add(root *spantree.Node, rank int64) {
	counted := root.CountsAsSlowTime()
	p.details.offer(root, counted, rank)
	p.shading.add(root)
	p.aggregates.add(root, counted)
	p.traces++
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
	_, err = io.Copy(w, io.MultiReader(strings.NewReader(before), bytes.NewReader(data), strings.NewReader(after)))
	return err
}
