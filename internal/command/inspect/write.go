package inspect

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/safejson"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/command/terminal"
)

var contentWords = map[converter.Content]string{
	converter.ContentMetrics:       "a dump of metrics",
	converter.ContentStatus:        "exits, probes or stops of the control plane, or nodes that were not ready",
	converter.ContentBundleList:    "the list of what collect fetched",
	converter.ContentSpans:         "converted spans",
	converter.ContentSpansInFolder: "passed over: converted spans, perhaps of the logs beside them; name the file to read it",
	converter.ContentBinary:        "passed over: not text",
	converter.ContentUnrelated:     "passed over: no line of an etcd, Kubernetes or audit log",
}

// WriteText writes for a terminal.
func (r *Inspection) WriteText(out io.Writer) error {
	var text strings.Builder
	width := terminal.Of(out).Width
	line := func(lead, content string) { text.WriteString(terminal.Wrap(lead, terminal.Safe(content), width)) }
	for i, l := range r.Logs {
		if i == 0 || l.File != r.Logs[i-1].File {
			line("", l.File)
		}
		line("  ", l.describeWriter()+": "+words.Count(l.Records, "record")+" of slow work, "+words.Count(l.Unread, "unread warning"))
		line("    ", l.describeTime())
	}
	for _, other := range r.Others {
		line("", other.File)
		line("  ", contentWords[other.Content])
	}
	if len(r.Missing) == 0 {
		text.WriteString("\nNothing is missing for a firm verdict.\n")
	} else {
		text.WriteString("\nMissing for a firm verdict:\n")
	}
	for _, missing := range r.Missing {
		line("- ", missing)
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func (l *Log) describeWriter() string {
	text := strings.Join(strings.Fields(l.Component+" "+l.Version+" "+l.Instance), " ")
	if l.Cluster != "" {
		text += " in " + l.Cluster
	}
	return text
}

func (l *Log) describeTime() string {
	text := fmt.Sprintf("%s to %s UTC", l.Start.Format(time.DateTime), l.End.Format(time.DateTime))
	if l.Gaps > 0 {
		text += ", with " + words.Count(l.Gaps, "gap")
	}
	return text + "; zone " + cmp.Or(l.Zone, "unknown")
}

// WriteJSON writes for a program.
func (r *Inspection) WriteJSON(out io.Writer) error {
	document, err := safejson.Marshal(r, "  ")
	if err == nil {
		_, err = out.Write(document)
	}
	return err
}
