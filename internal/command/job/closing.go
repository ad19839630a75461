package job

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/terminal"
	"github.com/hindspan/hindspan/internal/base/words"
)

const mostNotices = 20

// writeClosing ends every command. It says what was read, skipped and assumed, so that no input is lost in silence.
func (j *Job) writeClosing() {
	s := &j.summary
	var text strings.Builder
	line := func(format string, parts ...any) {
		text.WriteString(terminal.Safe(fmt.Sprintf(format, parts...)) + "\n")
	}
	line("Read %s (%s): %s.", words.Count(s.Files, "file"), words.Bytes(s.Bytes), j.describeRead())
	made := fmt.Sprintf("%s in %s", words.Count(s.Spans, "span"), words.Count(s.Traces, "trace"))
	if j.filtered > 0 {
		made += fmt.Sprintf("; the filters kept %s", words.Count(s.Spans-j.filtered, "span"))
	}
	if !j.Options.SignalsOnly {
		line("Made %s.", made)
	}
	var covered converter.Period
	hasAPIServer := false
	for _, c := range s.Coverage {
		widen(&covered, c.Periods[0].Start, c.Periods[len(c.Periods)-1].End)
		hasAPIServer = hasAPIServer || strings.Contains(c.Service, "apiserver")
	}
	if j.isFiltered() && j.filtered == s.Spans && !covered.Start.IsZero() {
		line("The input covers %s to %s.", covered.Start.Format(time.RFC3339), covered.End.Format(time.RFC3339))
	}
	if s.EtcdJoined+s.EtcdLinked > 0 || s.EtcdCalls > 0 && hasAPIServer {
		line("Joined %s of %s to API requests; linked %s to candidates.", words.Number(s.EtcdJoined), words.Count(s.EtcdCalls, "etcd call"), words.Number(s.EtcdLinked))
	}
	if s.SeparateBlocks > 0 {
		line("Put %s of %s under their requests.", words.Number(s.SeparateBlocksJoined), words.Count(s.SeparateBlocks, "storage or webhook block"))
	}
	if s.Stopped && s.Unread >= 0 {
		line("Stopped early: %s of the input was not read.", words.Bytes(s.Unread))
	} else if s.Stopped {
		line("Stopped early: the rest of the input, whose size is not known, was not read.")
	}
	for _, skipped := range s.Skipped {
		line("Problem in %s: %s.", words.Count(skipped.Count, "record"), skipped.Reason)
		line("  At %s.", skipped.Places())
		line("  What to do: %s.", skipped.Advice)
	}
	for _, notice := range s.Notices[:min(len(s.Notices), mostNotices)] {
		line("Note: %s.", notice.String())
	}
	if extra := len(s.Notices) - mostNotices; extra > 0 {
		line("And %s.", words.Count(extra, "more note"))
	}
	for _, flag := range j.undated {
		if !flag.value.IsZero() {
			line("Took %s to be %s.", flag.name, flag.value.Format(time.RFC3339))
		}
	}
	if j.WritesSpans && !j.Explain && !j.Follow && s.Records > 0 {
		line("--explain adds a span for the cause to each trace, a trace of each incident, and one of all slow time.")
	}
	_, _ = io.WriteString(j.Stderr, text.String()) // there is nowhere left to report a failure
}

func (j *Job) describeRead() string {
	s := &j.summary
	text := words.Count(s.Lines, "line")
	if !j.Options.SignalsOnly {
		text += ", " + words.Count(s.Records, "record") + " of slow work"
	}
	if s.Lines == 0 && s.Spans > 0 {
		text = "spans that were already converted"
	}
	if s.Duplicates > 0 {
		text += ", " + words.Count(s.Duplicates, "duplicate") + " left out"
	}
	if s.PassedOver > 0 {
		text += "; passed over " + words.Count(s.PassedOver, "unrelated or binary file")
	}
	return text
}
