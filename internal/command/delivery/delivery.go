// Package delivery runs an export from start to finish: it gathers spans into
// large requests, saves what the server does not take, and accounts for every span.
//
// Retries and protocols are in package exporter. This package decides what happens when they fail or the user
// interrupts: the spans go to a file, and the last message gives the command that sends them later.
package delivery

import (
	"cmp"
	"math/rand/v2"

	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/exporter"
	"github.com/hindspan/hindspan/internal/base/secrets"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/base/terminal"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/command/outfile"
)

// gatherBytes is just under what the exporter sends in one request.
const gatherBytes = 768 << 10

// Options describes an export.
type Options struct {
	// Live sends each message at once.
	Live bool
	// ShiftToNow holds all spans back until their latest end is known.
	ShiftToNow bool
	// FreshIDs sends the spans under ids that no other export has.
	FreshIDs bool
	// Undelivered names the file for spans that were not delivered; "" picks a name.
	Undelivered string
	// Inputs are the files being read, which are never written to.
	Inputs                outfile.Inputs
	JaegerURL, GrafanaURL string
	// Resend is the command that sends a file, without the file's name.
	Resend string
	// Warn is told at once of what should not wait for the end of the export.
	Warn func(message string)
}

// Delivery is one export.
type Delivery struct {
	options Options
	server  *exporter.OTLP
	// interrupt ends when the user wants the rest saved and not sent.
	interrupt context.Context

	gathered ptrace.Traces
	size     int
	shifter  *shifter
	salt     Salt
	file     undeliveredFile
	finder   finder

	// waiting leads to the goroutine that sends a live export. That owns the rest until it has put its error in ended.
	waiting chan ptrace.Traces
	ended   chan error

	made, rejected, undelivered int
	reasons                     []string
}

// New begins an export. Once interrupt ends, spans go to the file of undelivered spans.
func New(interrupt context.Context, server *exporter.OTLP, options Options) *Delivery {
	d := &Delivery{options: options, server: server, interrupt: interrupt, gathered: ptrace.NewTraces()}
	d.file = undeliveredFile{wanted: options.Undelivered, inputs: options.Inputs}
	d.salt = Salt(rand.Uint64()) //nolint:gosec // it only has to differ from the last export's
	if options.Live {
		// A few messages come each second. This many outlast the minute for which a server that is down is tried.
		const mostWaiting = 1024
		d.waiting, d.ended = make(chan ptrace.Traces, mostWaiting), make(chan error, 1)
		go d.sendWaiting()
	}
	if options.ShiftToNow {
		d.shifter = &shifter{tracesByHour: map[int64]int{}}
	}
	return d
}

// Export takes spans. Unless the export is live, it blocks while the server is slow, which slows the reading too.
func (d *Delivery) Export(ctx context.Context, traces ptrace.Traces) error {
	if d.options.FreshIDs {
		spantree.Each(traces, func(_ pcommon.Map, span ptrace.Span) { d.salt.renew(span) })
	}
	if d.shifter != nil {
		return d.shifter.add(ctx, traces)
	}
	if d.waiting == nil {
		return d.gather(traces)
	}
	select {
	case d.waiting <- traces:
		return nil
	case err := <-d.ended:
		d.ended <- nil // so that Finish does not say it again
		return err
	}
}

// sendWaiting lets the diagnosis go on while the server is down.
func (d *Delivery) sendWaiting() {
	for traces := range d.waiting {
		if err := d.gather(traces); err != nil {
			d.ended <- err
			return
		}
	}
	d.ended <- nil
}

func (d *Delivery) gather(traces ptrace.Traces) error {
	d.made += traces.SpanCount()
	d.finder.note(traces)
	d.size += (&ptrace.ProtoMarshaler{}).TracesSize(traces)
	traces.ResourceSpans().MoveAndAppendTo(d.gathered.ResourceSpans())
	if d.size < gatherBytes && !d.options.Live {
		return nil
	}
	return d.send()
}

func (d *Delivery) send() error {
	traces := d.gathered
	d.gathered, d.size = ptrace.NewTraces(), 0
	var loss *exporter.DeliveryError
	if err := d.server.Export(d.interrupt, traces); !errors.As(err, &loss) {
		return err
	}
	const mostReasons = 5
	if reason := loss.Err.Error(); len(d.reasons) < mostReasons && !slices.Contains(d.reasons, reason) {
		d.reasons = append(d.reasons, reason)
	}
	d.rejected += loss.Rejected
	d.undelivered += loss.Undelivered.SpanCount()
	isFirst := d.file.saved == 0
	err := d.file.save(loss.Undelivered)
	if d.options.Live && isFirst && d.file.saved > 0 {
		d.options.Warn("undelivered spans are being saved in " + d.file.name)
	}
	return err
}

// Finish sends what is still held.
func (d *Delivery) Finish() error {
	var err error
	if d.waiting != nil {
		close(d.waiting)
		err = <-d.ended
		for traces := range d.waiting {
			err = cmp.Or(err, d.gather(traces))
		}
	}
	if d.shifter != nil {
		if warning := d.shifter.warning(); warning != "" {
			d.options.Warn(warning)
		}
		err = d.shifter.replay(time.Now(), d.gather)
	}
	return errors.Join(err, d.send(), d.file.close())
}

// Loss describes the spans that did not arrive and what to do about them, or is nil.
func (d *Delivery) Loss() error {
	if d.rejected+d.undelivered == 0 {
		return nil
	}
	var all []error
	for _, reason := range d.reasons {
		all = append(all, errors.New(reason))
	}
	all = append(all, errors.New(d.counts()))
	if d.file.saved > 0 {
		all = append(all, fmt.Errorf("%s saved in %s; send them with: %s %s",
			words.Count(d.file.saved, "undelivered span"), d.file.name, d.options.Resend, terminal.Quote(d.file.name)))
	}
	return errors.Join(all...)
}

func (d *Delivery) delivered() int { return d.made - d.rejected - d.undelivered }

func (d *Delivery) counts() string {
	return fmt.Sprintf("%s made = %s delivered + %s rejected + %s undelivered", words.Count(d.made, "span"),
		words.Number(d.delivered()), words.Number(d.rejected), words.Number(d.undelivered))
}

func (d *Delivery) shownEndpoint() string {
	u, err := url.Parse(d.server.Endpoint())
	if err != nil {
		return "the server"
	}
	return secrets.ShowURL(u)
}

// Report writes what arrived, the verdict unless diagnosed is nil, and how to find the spans in the backend.
func (d *Delivery) Report(w io.Writer, diagnosed *diagnosis.Report) {
	if d.delivered() == d.made {
		fmt.Fprintf(w, "Sent to %s: %s.\n", terminal.Safe(d.shownEndpoint()), d.counts())
	}
	if diagnosed != nil {
		fmt.Fprintln(w, "Verdict:", terminal.Safe(diagnosed.Verdict.Text))
	}
	if d.delivered() > 0 {
		d.finder.write(w, d.options, time.Now())
	}
}
