package series

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// Who names a line's process.
func (l *Line) Who() string { return cmp.Or(l.Instance, l.Service) }

// Title words a line's metric. subject is what people call its subject.
func (l *Line) Title(subject string) string { return strings.ReplaceAll(l.Words, "{subject}", subject) }

// Figure words a level.
func (l *Line) Figure(level float64) string {
	switch l.Unit {
	case catalog.Seconds:
		mean := time.Duration(level * 1e9)
		if mean >= time.Millisecond {
			mean = mean.Round(time.Millisecond)
		}
		if l.IsEstimate {
			return "about " + words.Duration(mean)
		}
		return words.Duration(mean)
	case catalog.Bytes:
		return words.Bytes(int64(level))
	case catalog.Share:
		return fmt.Sprintf("%.0f%%", 100*level)
	case catalog.PerSecond:
		if level >= 100 {
			return words.Number(int64(level)) + " a second"
		}
		return strings.TrimSuffix(fmt.Sprintf("%.1f", level), ".0") + " a second"
	default:
		return fmt.Sprint(level)
	}
}

// Cite returns a statement that the line shows.
func (l *Line) Cite(text string) fact.Citation {
	return fact.Citation{Text: text, File: l.File, Line: l.FileLine}
}

// Compare words how some lines of one metric stood in a period, against the time before and against
// the other instances: "fsync on cp1 rose from 4 ms to 210 ms, and stayed at 4 ms on cp0 and cp2".
func (h *History) Compare(lines []*Line, subject string, p period.Period, since int64) fact.Citation {
	first := lines[0]
	inside := p
	if p.End-p.Start > 2 && first.Form != catalog.Gauge { // a scrape that only touches it is not part of it
		inside = period.Period{Start: p.Start + 1, End: p.End - 1}
	}
	var before, during Points
	var names []string
	for _, l := range lines {
		points := l.During(inside)
		if len(points) == 0 {
			points = l.During(l.Widen(p))
		}
		before, during, names = append(before, l.Before(since)...), append(during, points...), append(names, l.Who())
	}
	was, is := before.Calm(), during.Level()
	text := first.Title(subject) + " on " + words.List(slices.Compact(names))
	if first.Unit == catalog.PerSecond {
		text = "the rate of " + strings.TrimPrefix(text, "the ")
	}
	switch hasChanged := len(before) > 0 && first.differs(was, is); {
	case hasChanged && is > was:
		text += " rose from " + first.Figure(was) + " to " + first.Figure(is)
	case hasChanged:
		text += " fell from " + first.Figure(was) + " to " + first.Figure(is)
	default:
		text += " was " + first.Figure(is)
	}
	return first.Cite(text + h.describeOthers(lines, inside))
}

// differs reports a change that is worth a word. Nobody waits for under a millisecond.
func (l *Line) differs(a, b float64) bool {
	return max(a, b) > 1.5*min(a, b) && l.Figure(a) != l.Figure(b) && (l.Unit != catalog.Seconds || max(a, b) >= 0.001)
}

func (h *History) describeOthers(lines []*Line, p period.Period) string {
	var names, figures []string
	highest, verb := 0.0, "stayed at"
	for _, l := range h.Covering(lines[0].Metric, p) {
		if points := l.During(p); l.Service == lines[0].Service && l.Name == lines[0].Name && !slices.Contains(lines, l) && len(points) > 0 {
			level, was := points.Level(), l.Before(p.Start).Calm()
			names, figures, highest = append(names, l.Who()), append(figures, l.Figure(level)), max(highest, level)
			if l.differs(was, level) {
				verb = "was"
			}
		}
	}
	if len(names) == 0 {
		return ""
	}
	figure := lines[0].Figure(highest)
	if len(slices.Compact(figures)) > 1 {
		figure += " or less"
	}
	return ", and " + verb + " " + figure + " on " + words.List(names)
}
