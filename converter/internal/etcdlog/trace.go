package etcdlog

import (
	"cmp"
	"iter"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

// traceThreshold is the duration from which etcd writes a trace. No flag changes it.
const traceThreshold = 100 * stamp.Millisecond

// ReadStructuredTrace reads the trace of etcd 3.7, whose id and operation are fields. Other programs log "trace" too.
func ReadStructuredTrace(l *logline.Line, p *record.Parsed) {
	if l.Cut || l.Member("trace_id") != "" {
		ReadTrace(l, p)
	} else {
		ReadUnknown(l, p)
	}
}

// ReadTrace reads a trace record.
func ReadTrace(l *logline.Line, p *record.Parsed) {
	e := &record.Etcd{}
	if rest, ok := strings.CutPrefix(l.Message, "trace["); ok {
		e.LogID, e.Operation, _ = strings.Cut(rest, "]")
		e.Operation = strings.TrimSpace(e.Operation)
	}
	var start, end stamp.Time
	var steps jsonscan.Member
	var logged string
	for _, m := range l.Members {
		switch m.Key {
		case "trace_id":
			e.LogID = m.Text()
		case "operation":
			e.Operation = m.Text()
		case "detail":
			e.Detail = m.Text()
		case "duration":
			logged = m.Text()
		case "start":
			start = stamp.Parse(m.Text())
		case "end":
			end = stamp.Parse(m.Text())
		case "steps":
			steps = m
		}
	}
	duration, ok := stamp.Duration(logged)
	if start.Form == stamp.None {
		start = cmp.Or(end, l.Time)
		start.Nanos -= duration
	}
	timed := ok && duration >= 0 && start.Form != stamp.None
	if !timed || e.Operation == "" {
		p.Flaw = record.BadValue
		return
	}
	var buffer [8]jsonscan.Member
	listed := steps.Members(buffer[:0])
	if len(listed) > record.MaxSteps {
		p.Flaw = record.TooManySteps
		return
	}
	e.Steps = parseSteps(listed, duration)
	id := record.Hash(record.KindEtcdTrace).Text(e.LogID).Text(e.Operation).Int(duration).Text(e.Detail)
	lostSteps := len(e.Steps) < len(listed) || l.Cut && (steps.Raw == "" || steps.Cut)
	p.Time = start
	p.Time.Nanos += duration
	p.Record = &record.Record{Kind: record.KindEtcdTrace, ID: uint64(id.Int(start.Nanos / stamp.Minute)), Start: start.Nanos,
		Duration: duration, Coarse: start.Coarse, Incomplete: lostSteps, Etcd: e}
}

// parseSteps keeps the steps that can be read and that fit in the trace.
func parseSteps(listed []jsonscan.Member, total int64) []record.EtcdStep {
	steps := make([]record.EtcdStep, 0, len(listed))
	for _, m := range listed {
		step, ok := parseStep(m.Text())
		if ok && step.Duration > total && step.Duration%stamp.Millisecond == 0 {
			// The likeliest reason is a µ that was dropped altogether, which turns 27.5µs into 27.5s.
			step.Duration /= stamp.Second / stamp.Microsecond
			step.Guessed = true
		}
		if ok && step.Duration >= 0 && step.Duration <= total {
			total -= step.Duration
			steps = append(steps, step)
		}
	}
	return steps
}

// parseStep reads "trace[N] 'name' {fields} (duration: D)". The name may hold an apostrophe.
func parseStep(text string) (record.EtcdStep, bool) {
	open, tail := strings.IndexByte(text, '\''), strings.LastIndex(text, "(duration:")
	if open < 0 || tail <= open {
		return record.EtcdStep{}, false
	}
	duration, ok := stamp.Duration(strings.Trim(text[tail+len("(duration:"):], " )"))
	name, fields, hasFields := strings.Cut(strings.TrimSpace(text[open+1:tail]), "' {")
	if hasFields {
		fields = "{" + fields
	}
	return record.EtcdStep{Name: strings.TrimSuffix(name, "'"), Fields: fields, Duration: duration}, ok
}

// Fields yields the pairs of "{k:v; k:v; }". Keys are printed raw and may
// themselves hold "; ", so one ends only where a field that we know begins.
func Fields(text string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		rest := strings.TrimSuffix(strings.TrimPrefix(text, "{"), "}")
		for {
			key, after, ok := strings.Cut(rest, ":")
			if !ok {
				return
			}
			raw := key == "key" || key == "range_begin" || key == "range_end"
			end := valueEnd(after, raw)
			if !yield(key, after[:end]) {
				return
			}
			rest = strings.TrimPrefix(strings.TrimPrefix(after[end:], ";"), " ")
		}
	}
}

func valueEnd(text string, raw bool) int {
	for at := 0; ; at++ {
		next := strings.IndexByte(text[at:], ';')
		if next < 0 {
			return len(text)
		}
		at += next
		if !raw {
			return at
		}
		switch key, _, _ := strings.Cut(strings.TrimPrefix(text[at+1:], " "), ":"); key {
		case "", "range_end", "response_count", "response_revision", "req_size", "limit":
			return at
		}
	}
}
