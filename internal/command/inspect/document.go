package inspect

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/command/document"
)

var contentWords = map[converter.Content]string{
	converter.ContentMetrics:       "a dump of metrics",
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
	document.AddTable(&d, "Other files", r.Others,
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

func (l *Log) describe() string {
	name := l.File
	if l.Component == auditLog {
		name += ", the audit log"
	}
	return fmt.Sprintf("%s: %s; %s of slow work, %s", name, l.describeTime(), words.Count(l.Records, "record"), words.Count(l.Unread, "unrecognised warning"))
}

func (l *Log) describeTime() string {
	text := words.Period(l.Start, l.End)
	if l.Gaps > 0 {
		text += ", with " + words.Count(l.Gaps, "gap")
	}
	return text + "; zone " + cmp.Or(l.Zone, "unknown")
}
