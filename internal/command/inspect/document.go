package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/command/document"
)

// Instance is one etcd member, one API server, or one copy of another program.
type Instance struct {
	Cluster   string `json:"cluster,omitempty"`
	Component string `json:"component"`
	Name      string `json:"name"`
	Version   string `json:"version"`
	// ControlPlane is false for a program that is not judged. Missing is set if it is known to exist, but has no log here.
	ControlPlane bool     `json:"control_plane"`
	Missing      bool     `json:"missing"`
	Learner      bool     `json:"learner,omitempty"`
	Files        []string `json:"files"`
	Runs         []Run    `json:"runs"`
}

// Run is one lifetime of an instance's process.
type Run struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// HasStart is false if its log begins later than it did.
	HasStart bool            `json:"has_start"`
	Served   bool            `json:"served"`
	Stuck    bool            `json:"stuck"`
	Ending   evidence.Ending `json:"ending"`
	Reason   string          `json:"reason,omitempty"`
}

func instancesOf(inventory []evidence.Instance) []Instance {
	all := []Instance{}
	for _, i := range inventory {
		next := Instance{i.Cluster, i.Service, i.Name, i.Version, !i.Bystander, i.Missing, i.Learner, []string{}, []Run{}}
		for _, l := range i.Logs {
			next.Files = append(next.Files, l.File)
		}
		next.Files = slices.Compact(slices.Sorted(slices.Values(next.Files)))
		for _, r := range i.Runs {
			next.Runs = append(next.Runs, Run{r.Start, r.End, r.HasStart, !r.Serving.IsZero(), r.IsStuck, r.Ending, r.Reason})
		}
		all = append(all, next)
	}
	return all
}

func (i *Instance) describe() string {
	component := strings.TrimPrefix(i.Component, attr.UnknownService)
	if component+i.Name == "" {
		component = "a program that does not say its name"
	}
	text := strings.Join(strings.Fields(component+" "+i.Name+" "+i.Version), " ")
	if i.Cluster != "" {
		text += " in " + i.Cluster
	}
	switch {
	case i.Missing:
		text += ": its log is missing"
	case !i.ControlPlane:
		text += ": not part of the control plane"
	case i.Learner:
		text += ": a learner"
	}
	return text
}

func (r *Run) describe() string {
	text := words.Period(r.Start, r.End) + ": "
	switch {
	case r.Stuck:
		text += "stuck starting, "
	case !r.Served:
		text += "did not finish its start, "
	case r.HasStart:
		text += "started, "
	}
	if r.Ending == evidence.EndUnknown {
		return text + "no end is logged"
	}
	return strings.TrimSuffix(text+string(r.Ending)+" ("+r.Reason+")", " ()")
}

var contentWords = map[converter.Content]string{
	converter.ContentMetrics:       "a dump of metrics",
	converter.ContentHistory:       "Prometheus' history",
	converter.ContentStatus:        "the status of pods, nodes or units",
	converter.ContentBundleList:    "the list of what collect fetched",
	converter.ContentSpans:         "converted spans",
	converter.ContentSpansInFolder: "passed over: converted spans, perhaps of the logs beside them; name the file to read it",
	converter.ContentBinary:        "passed over: not text",
	converter.ContentUnrelated:     "passed over: no line of an etcd, Kubernetes or audit log",
}

// Document words the inspection.
func (r *Inspection) Document() (d document.Document) {
	const runsShown = 6
	logsOf := map[writer][]string{}
	for _, l := range r.Logs {
		w := writer{"", l.Cluster, strings.Replace(l.Component, auditLog, attr.APIServer, 1), l.Instance}
		logsOf[w] = append(logsOf[w], l.describe())
	}
	for _, i := range r.Instances {
		d.Heading(i.describe())
		d.Field("Logs", logsOf[writer{"", i.Cluster, i.Component, i.Name}]...)
		var runs []string
		if earlier := len(i.Runs) - runsShown; earlier > 0 {
			runs = append(runs, words.Count(earlier, "earlier run")+", which --format json has")
		}
		for _, run := range i.Runs[max(len(i.Runs)-runsShown, 0):] {
			runs = append(runs, run.describe())
		}
		d.Field("Runs", runs...)
	}
	document.AddTable(&d, "Other files", r.summedUpOthers(),
		document.Words("File", func(o Other) string { return o.File }),
		document.Words("Holds", func(o Other) string { return contentWords[o.Content] }))
	if len(r.Missing) == 0 {
		d.Heading("Nothing is missing for a firm verdict.")
		return d
	}
	d.Heading("For a firm verdict")
	d.Field("Missing", r.Missing...)
	return d
}

// summedUpOthers gives one row to the files that were passed over for one reason, if they are many.
func (r *Inspection) summedUpOthers() []Other {
	const mostListed = 10
	rows := slices.Clone(r.Others)
	for _, content := range []converter.Content{converter.ContentUnrelated, converter.ContentBinary, converter.ContentStatus} {
		rest := slices.DeleteFunc(slices.Clone(rows), func(o Other) bool { return o.Content == content })
		if count := len(rows) - len(rest); count > mostListed {
			rows = append(rest, Other{words.Count(count, "file") + ", which --format json lists", content})
		}
	}
	return rows
}

func (l *Log) describe() string {
	name := l.File
	if l.Component == auditLog {
		name += ", the audit log"
	}
	when := words.Period(l.Start, l.End)
	if l.Gaps > 0 {
		when += ", with " + words.Count(l.Gaps, "gap")
	}
	return fmt.Sprintf("%s: %s; zone %s; %s of slow work, %s",
		name, when, cmp.Or(l.Zone, "unknown"), words.Count(l.Records, "record"), words.Count(l.Unread, "unrecognised warning"))
}
