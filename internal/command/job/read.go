package job

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/filter"
	"github.com/hindspan/hindspan/internal/base/bounded"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/base/terminal"
)

// consumers is where a command wants what passes the filters.
type consumers struct {
	traces converter.Consumer
	// signals may be nil.
	signals converter.SignalConsumer
	// drain lets what has been read through after an interrupt, which otherwise ends the run.
	drain bool
	// keepLinks keeps the links to traces that were filtered out. To the diagnosis they show what a span waited for.
	keepLinks bool
	// unfiltered, if set, also gets every trace of the period that is asked for, and signals then gets every signal of it.
	unfiltered converter.Consumer
}

// read converts, filters and redacts the input.
func (j *Job) read(ctx context.Context, to consumers) error {
	options := j.Options
	options.Stdin = j.Stdin
	if to.drain || j.Follow {
		options.Stop = j.Interrupt.Done()
	} else {
		ctx = j.Interrupt
	}
	convert, bar := converter.Convert, &progress{}
	if len(j.undated) > 0 {
		convert = j.convertAndDate
	}
	if j.Follow {
		convert = converter.Follow
		options.Tap.Ended = j.Warn
	} else if !j.Quiet && terminal.Of(j.Stderr).Interactive {
		bar = &progress{screen: j.Stderr, started: time.Now()}
		options.Progress = bar.set
	}
	if j.Prometheus != nil {
		options.Tap.History = func(ctx context.Context, covered period.List) io.ReadCloser {
			bar.hide()
			return j.fetchHistory(ctx, covered)
		}
	}
	if to.signals != nil {
		options.Signals = func(ctx context.Context, signals []evidence.Signal) error {
			if to.unfiltered != nil {
				signals = j.period().Signals(signals)
			} else {
				signals = j.Filter.Signals(signals)
			}
			if j.Redact {
				j.redactor.Signals(signals)
			}
			return to.signals(ctx, signals)
		}
	}
	sharesTheScreen := terminal.Of(j.Stdout).Interactive
	pass := func(traces ptrace.Traces) error {
		if sharesTheScreen {
			bar.hide()
		}
		if j.Redact {
			j.redactor.Traces(traces)
		}
		return to.traces(ctx, traces)
	}
	links := linkPruner{pass: pass, reach: linkReach, keepsAll: !j.isFiltered() || to.keepLinks}
	if j.Follow {
		links.reach = 0 // a live trace cannot wait for more to come
	}
	var err error
	j.summary, err = convert(ctx, j.Paths, options, func(_ context.Context, traces ptrace.Traces) error {
		if to.unfiltered != nil {
			if err := to.unfiltered(ctx, j.copyOfPeriod(traces)); err != nil {
				return err
			}
		}
		j.filtered += j.filterFor(traces).Traces(traces)
		if links.keepsAll && !j.Redact { // which must have seen a link's target
			return pass(traces)
		}
		return links.add(traces)
	})
	if j.hasResult(err) {
		err = errors.Join(err, links.release(0))
	}
	bar.hide()
	if j.HasYear {
		j.summary.Notices = slices.DeleteFunc(j.summary.Notices, func(n converter.Notice) bool { return n.Code == converter.NoticeYearAssumed })
	}
	if j.Redact {
		j.redactor.Summary(&j.summary)
	}
	return err
}

// period returns the filter on time alone. A time of day has its value only once the input has been read.
func (j *Job) period() *filter.Filter {
	return &filter.Filter{Since: j.Filter.Since, Until: j.Filter.Until}
}

// copyOfPeriod returns what passes the filter on time, redacted if that is asked for.
func (j *Job) copyOfPeriod(traces ptrace.Traces) ptrace.Traces {
	copied := ptrace.NewTraces()
	traces.CopyTo(copied)
	j.period().Traces(copied)
	if j.Redact {
		j.redactor.Traces(copied)
	}
	return copied
}

// hasResult reports whether a run that ended with err has something worth showing.
func (j *Job) hasResult(err error) bool {
	return err == nil || onlyInputErrors(err) && j.summary.Files > 0
}

func (j *Job) failsStrict() bool { return j.Strict && len(j.summary.Skipped) > 0 }

// conclude prints the summary, and adds the failure that --strict asks for.
func (j *Job) conclude(err error) error {
	isWanted := !j.Quiet || j.failsStrict()
	hasRead := j.summary.Bytes > 0 || err == nil
	wasCutShort := errors.Is(err, ErrInterrupted) || errors.As(err, new(UsageError))
	if isWanted && hasRead && !wasCutShort {
		j.writeClosing()
	}
	if j.failsStrict() {
		err = errors.Join(err, errors.New("--strict: records were skipped or incomplete"))
	}
	return err
}

func (j *Job) isFiltered() bool {
	return j.Filter.ByContent() || !j.Filter.Since.IsZero() || !j.Filter.Until.IsZero()
}

// filterFor returns the filter for a message. Under --redact, --trace also takes the id that a trace is about to get.
func (j *Job) filterFor(traces ptrace.Traces) *filter.Filter {
	f := j.Filter
	if !j.Redact {
		return &f
	}
	j.redactor.Expect(traces)
	for _, prefix := range j.Filter.IDs {
		prefix = strings.ToLower(strings.ReplaceAll(prefix, "-", ""))
		for _, root := range spantree.Build(traces) {
			if strings.HasPrefix(j.redactor.TraceID(root.TraceID()).String(), prefix) {
				f.IDs = append(slices.Clip(f.IDs), root.TraceID().String())
			}
		}
	}
	return &f
}

// progress is a bar that appears only once the work has proved long.
type progress struct {
	screen  io.Writer
	started time.Time
	bar     *progressbar.ProgressBar
	// task is empty for reading, which counts bytes.
	task string
}

func (p *progress) set(read, total int64) {
	if p.bar == nil && p.screen != nil && time.Since(p.started) > 500*time.Millisecond {
		p.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(p.screen), progressbar.OptionShowBytes(p.task == ""),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetDescription(cmp.Or(p.task, "reading")), progressbar.OptionSetWidth(20),
			progressbar.OptionSetSpinnerChangeInterval(0))
	}
	if p.bar != nil {
		if total > 0 && read >= total && p.task == "" {
			p.bar.Describe("joining")
			read = total - 1
		}
		_ = p.bar.Set64(read) // a bar that cannot be drawn harms nothing
	}
}

// hide removes the bar for good.
func (p *progress) hide() {
	if p.bar != nil {
		_ = p.bar.Clear() // as above
	}
	p.screen, p.bar = nil, nil
}

// linkReach is how many spans may lie between a link and a later target. They leave the join close together.
const linkReach = 16 << 10

// linkPruner removes the links to traces that a filter has dropped. It holds
// messages back for a while, since a link's target may come after it.
type linkPruner struct {
	pass func(ptrace.Traces) error
	// reach is how many spans are held back. With 0, links to later messages are removed too.
	reach int
	// keepsAll makes it only hold the messages back.
	keepsAll bool

	waiting      []ptrace.Traces
	waitingSpans int
	kept         bounded.Map[pcommon.TraceID, struct{}]
}

// add takes a message that has passed the filter, and passes on those that are ready.
func (p *linkPruner) add(traces ptrace.Traces) error {
	spantree.Each(traces, func(_ pcommon.Map, span ptrace.Span) {
		p.kept.Put(span.TraceID(), struct{}{})
	})
	if count := traces.SpanCount(); count > 0 {
		p.waiting = append(p.waiting, traces)
		p.waitingSpans += count
	}
	return p.release(p.reach)
}

// release passes on the oldest messages, until at most so many spans are held.
func (p *linkPruner) release(keep int) error {
	for p.waitingSpans > keep {
		traces := p.waiting[0]
		p.waiting[0], p.waiting = ptrace.Traces{}, p.waiting[1:]
		p.waitingSpans -= traces.SpanCount()
		spantree.Each(traces, func(_ pcommon.Map, span ptrace.Span) { span.Links().RemoveIf(p.dangles) })
		if err := p.pass(traces); err != nil {
			return err
		}
	}
	return nil
}

func (p *linkPruner) dangles(link ptrace.SpanLink) bool {
	_, isKept := p.kept.Get(link.TraceID())
	return !isKept && !p.keepsAll
}
