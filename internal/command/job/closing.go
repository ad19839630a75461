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

// closingFacts is what a summary does not show of a run.
type closingFacts struct {
	// OnlyCounts is set if it had no use for spans.
	OnlyCounts bool
	// IsFiltered is set if it had filters, and Dropped counts the spans that they dropped.
	IsFiltered bool
	Dropped    int
}

// writeClosing ends every command. It says what was read, skipped and assumed, so that no input is lost in silence.
func writeClosing(w io.Writer, s *converter.Summary, run closingFacts) {
	var text strings.Builder
	line := func(format string, parts ...string) {
		for _, part := range parts {
			before, after, _ := strings.Cut(format, "%s")
			text.WriteString(before + terminal.Safe(part))
			format = after
		}
		text.WriteString(format + "\n")
	}
	line("Read %s (%s): %s.", words.Count(s.Files, "file"), words.Bytes(s.Bytes), describeRead(s, run))
	made := fmt.Sprintf("%s in %s", words.Count(s.Spans, "span"), words.Count(s.Traces, "trace"))
	if run.Dropped > 0 {
		made += fmt.Sprintf("; the filters kept %s", words.Count(s.Spans-run.Dropped, "span"))
	}
	if !run.OnlyCounts {
		line("Made %s.", made)
	}
	if first, last := covered(s); run.IsFiltered && run.Dropped == s.Spans && !first.IsZero() {
		line("The input covers %s to %s.", first.Format(time.RFC3339), last.Format(time.RFC3339))
	}
	if s.EtcdJoined+s.EtcdLinked > 0 || s.EtcdCalls > 0 && hasAPIServer(s) {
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
	_, _ = io.WriteString(w, text.String()) // there is nowhere left to report a failure
}

// covered returns the times of the first and the last line of any log.
func covered(s *converter.Summary) (first, last time.Time) {
	for _, c := range s.Coverage {
		if start := c.Periods[0].Start; first.IsZero() || start.Before(first) {
			first = start
		}
		if end := c.Periods[len(c.Periods)-1].End; end.After(last) {
			last = end
		}
	}
	return first, last
}

func describeRead(s *converter.Summary, run closingFacts) string {
	text := words.Count(s.Lines, "line")
	if !run.OnlyCounts {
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

func hasAPIServer(s *converter.Summary) bool {
	for _, c := range s.Coverage {
		if strings.Contains(c.Service, "apiserver") {
			return true
		}
	}
	return false
}
