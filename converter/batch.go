package converter

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/input"
	"github.com/hindspan/hindspan/converter/internal/join"
	"github.com/hindspan/hindspan/converter/internal/metrics"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/converter/internal/tally"
	"github.com/hindspan/hindspan/internal/base/scratch"
)

// Convert reads files, folders and archives, and hands the spans to consume in
// roughly the order of time. The path "-" is standard input. Files that hindspan
// wrote are passed on as they are.
//
// The summary is valid even with an error, which is the consumer's, the
// context's, [ErrNoLogs], or one or more [*InputError] joined.
func Convert(ctx context.Context, paths []string, options Options, consume Consumer) (Summary, error) {
	paths, clusters := arrange(paths, options)
	return convert(ctx, options, consume, func(r *reading) error {
		r.total = r.walker.Expect(paths)
		defer r.walker.Close()
		for i, path := range paths {
			r.cluster = clusters[i]
			if err := r.walker.Walk(path); err != nil {
				return err
			}
		}
		return nil
	})
}

// ConvertReader is like [Convert] for one stream, which may be compressed or an
// archive. name stands for its path in spans and errors.
func ConvertReader(ctx context.Context, name string, source io.Reader, options Options, consume Consumer) (Summary, error) {
	return convert(ctx, options, consume, func(r *reading) error {
		r.total, r.cluster = -1, options.Cluster
		return r.walker.Read(input.File{Path: input.Name(name), Given: name}, source)
	})
}

// batch is the driver for complete logs. It reads and sorts them all, corrects
// their clocks, and then replays the records to the pipeline in order of time.
type batch struct {
	*pipeline
	options Options
	sorter  *scratch.Sorter
	sortErr error
	buffer  []byte
	// targets holds the history that has been read, by cluster.
	targets map[string][]*metrics.Target
	// lanes is set once all has been read.
	lanes []*clock.Lane
	// now is the end of the record that is being replayed, and settled the time up to which nothing is left waiting in the joins.
	now, settled int64
}

func convert(ctx context.Context, options Options, consume Consumer, walk func(*reading) error) (Summary, error) {
	b := &batch{options: options, sorter: scratch.NewSorter(scratch.DefaultBudget), targets: map[string][]*metrics.Target{}}
	defer b.sorter.Close()
	// All logs move on together, and copies of a record end within rounding of each other.
	pace := pace{copyWait: stamp.Second, requestWait: join.Window, maxHeld: math.MaxInt, reached: func(string) int64 { return b.now }}
	b.pipeline = newPipeline(options, consume, pace, b.store)

	b.scanner.Selector = options.Labels

	failures, err := b.read(ctx, walk)
	if err != nil {
		return b.summary, err
	}
	b.scanner.Halves.Rejoin()
	b.lanes = b.inventory.Lanes()
	b.summary.noteAssumedYears(clock.ShareDatesAndZones(b.lanes, b.inventory.NotAfter))
	b.inventory.ShareZones()
	b.inventory.Identify()
	b.offsets = clock.Estimate(b.lanes)
	b.addHistory(ctx)
	err = b.sortErr
	if err == nil {
		err = b.replay(ctx)
	}
	b.scanner.Halves.ReportStrayTails()

	summary := b.describe()
	summary.Coverage, summary.Inventory = coverage(b.lanes), b.inventory.Instances()
	summary.Unreadable = len(failures)
	// A consumer that cancels the context may have dropped spans without an error of its own.
	return summary, outcome(&summary, cmp.Or(err, context.Cause(ctx)), failures)
}

// outcome is the error that a conversion of paths returns.
func outcome(s *Summary, err error, failures []error) error {
	switch {
	case err != nil:
		return err
	case s.Files == 0 && len(failures) == 0 && !s.Stopped:
		return ErrNoLogs
	}
	return errors.Join(failures...)
}

func (b *batch) store(lane *clock.Lane, r *record.Record, _ int64) {
	lane.KeepAnchor(r, b.inventory.LaneCount())
	if b.options.SignalsOnly && r.Calls == nil && r.Signal() == "" {
		return
	}
	b.buffer = r.Append(b.buffer[:0])
	due := r.End()
	if r.Calls != nil && !lane.Origin.Audit {
		due += tally.RequestLineDelay
	}
	if b.sortErr == nil {
		b.sortErr = b.sorter.Add(lane.Index, due, b.buffer)
	}
}
