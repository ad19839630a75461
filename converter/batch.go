package converter

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/input"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/scan"
	"github.com/hindspan/hindspan/internal/base/extsort"
)

// Convert reads files, folders and archives, and hands the spans to consume in
// roughly the order of time. The path "-" is standard input. Files that hindspan
// wrote are passed on as they are.
//
// The summary is valid even with an error, which is the consumer's, the
// context's, [ErrNoLogs], or one or more [*InputError] joined.
func Convert(ctx context.Context, paths []string, options Options, consume Consumer) (Summary, error) {
	arguments := arrange(paths, options)
	return convert(ctx, options, consume, func(r *reading) error {
		for _, a := range arguments {
			size := input.Size(a.path)
			if r.total += size; size < 0 {
				r.total = -1
				break
			}
		}
		for _, a := range arguments {
			r.cluster = a.cluster
			if err := r.walker.Walk(a.path); err != nil {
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

type argument struct{ path, cluster string }

// arrange puts paths in an order that does not depend on the caller's, and names their clusters.
func arrange(paths []string, options Options) []argument {
	paths = slices.Clone(paths)
	slices.SortFunc(paths, func(a, b string) int { return cmp.Or(cmp.Compare(input.Name(a), input.Name(b)), cmp.Compare(a, b)) })
	var arguments []argument
	uses := map[string]int{}
	for _, path := range slices.Compact(paths) {
		cluster := options.Cluster
		if options.Separate {
			if cluster != "" {
				cluster += "/"
			}
			cluster += input.Name(path)
			if uses[cluster]++; uses[cluster] > 1 {
				cluster += "#" + strconv.Itoa(uses[cluster])
			}
		}
		arguments = append(arguments, argument{path, cluster})
	}
	return arguments
}

func (o *Options) stdin() io.Reader {
	if o.Stdin == nil {
		return os.Stdin
	}
	return o.Stdin
}

// batch is one conversion of complete logs: read and sort, settle the clocks, then join.
type batch struct {
	options Options
	consume Consumer
	summary Summary
	scanner *scan.Scanner
	sorter  *extsort.Sorter
	sortErr error
	buffer  []byte
}

func convert(ctx context.Context, options Options, consume Consumer, walk func(*reading) error) (Summary, error) {
	b := &batch{options: options, consume: consume, sorter: extsort.New(extsort.DefaultBudget)}
	defer b.sorter.Close()
	b.scanner = scan.NewScanner(options.Timezone, false, b.store)
	failures, err := b.read(ctx, walk)
	if err != nil {
		return b.summary, err
	}
	b.scanner.Finish()
	offsets := clock.Estimate(b.scanner.Lanes)
	if err = b.sortErr; err == nil {
		err = b.join(ctx, offsets)
	}
	err = cmp.Or(err, context.Cause(ctx)) // the consumer may have cancelled it, and then dropped spans
	b.scanner.ReportLoose()
	b.summary.Lines, b.summary.Skipped = b.scanner.Lines, skipped(&b.scanner.Problems)
	b.summary.describeLogs(b.scanner.Lanes, offsets)
	if err == nil && b.summary.Files == 0 && len(failures) == 0 && !b.summary.Stopped {
		err = ErrNoLogs
	}
	if err != nil {
		return b.summary, err
	}
	return b.summary, errors.Join(failures...)
}

func (b *batch) store(lane *clock.Lane, r *record.Record, _ int64) {
	lane.Note(r, len(b.scanner.Lanes))
	b.buffer = r.Append(b.buffer[:0])
	if b.sortErr == nil {
		b.sortErr = b.sorter.Add(lane.Index, r.End(), b.buffer)
	}
}
