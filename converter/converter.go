// Package converter turns the logs of etcd and kube-apiserver into
// OpenTelemetry traces, with each API request joined to the etcd work under it.
//
// [Convert] and [ConvertReader] take logs that are complete, in any order, and
// give the same spans for the same input. A [Converter] takes lines as they are
// written, and [Follow] feeds one from pipes.
package converter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter/internal/input"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/tap"
)

// Consumer receives spans and may keep them. Each trace comes whole in one
// call, and calls never overlap. An error ends the conversion.
type Consumer func(context.Context, ptrace.Traces) error

// SignalConsumer receives signals and may keep them. They come in roughly the
// order of their ends. An error has the same effect as a [Consumer]'s.
type SignalConsumer func(context.Context, []evidence.Signal) error

// Options adjusts a conversion. The zero value is ready to use.
type Options struct {
	// Cluster becomes k8s.cluster.name.
	Cluster string
	// Timezone is the zone of the times that logs give without one. If it is
	// nil, the zone comes from evidence in the logs, or else is taken to be UTC.
	Timezone *time.Location
	// NotAfter gives the year of klog's lines when nothing in the input shows one: it is the
	// latest in which a log does not end after this time. If it is zero such lines are skipped,
	// or if they are live taken to be from about now.
	NotAfter time.Time
	// Signals, if set, receives what the logs show beside the spans. Its calls
	// never overlap with each other or with the consumer's. Files of spans have no signals.
	Signals SignalConsumer

	// SignalsOnly makes no spans, which saves time when only the signals are wanted. Failures that would have gone on a span are then left out too.
	SignalsOnly bool

	// Labels chooses one cluster's series from Prometheus' history. For each label that it names, a series must have one of its values.
	Labels map[string][]string

	// The next four concern paths, so [New] has no use for them.

	// Separate makes each path a cluster of its own, so that nothing joins across paths.
	Separate bool
	// Stdin is read for the path "-". It defaults to os.Stdin.
	Stdin io.Reader
	// Stop ends reading when it is closed. Unlike a cancelled context, it lets
	// what has been read be converted.
	Stop <-chan struct{}
	// Progress is told how many bytes have been read. total is -1 for pipes. [Follow] does not call it.
	Progress func(read, total int64)

	// Tap serves hindspan's own commands. Its type is internal.
	Tap *tap.Tap[Snapshot]

	// The rest concern only live input.

	// JoinWait is how long a live request is held for etcd's lines to arrive. It defaults to 3 seconds.
	JoinWait time.Duration
	// MaxHeld is the most records that are held while live, after which the
	// oldest leave without waiting. It defaults to 50,000.
	MaxHeld int
}

func (o *Options) stdin() io.Reader { return cmp.Or[io.Reader](o.Stdin, os.Stdin) }

// ErrNoLogs is returned when nothing in the input is a log that hindspan knows.
var ErrNoLogs = errors.New("nothing in the input is an etcd log, a Kubernetes log, an audit log or a file of spans")

// InputError is a file that could not be read to its end. The other files are
// still converted, and the errors are joined and returned at the end.
type InputError struct {
	File string
	// Line is 0 if the fault has no line.
	Line int
	Err  error
}

func (e *InputError) Error() string {
	if e.Line > 0 {
		return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
	}
	return fmt.Sprintf("%s: %v", e.File, e.Err)
}

func (e *InputError) Unwrap() error { return e.Err }

// RecordError is a record that was skipped in whole or in part. It never ends
// a conversion; [Summary.Skipped] lists them.
type RecordError struct {
	File string
	Line int
	// Code is one of cut, incomplete, no-header, bad-value, no-year, too-long,
	// too-many-steps, too-deep, too-many-envelopes, cloud-audit-log, bad-yaml and undated-crash. Reason is for people.
	Code, Reason string
}

func (e *RecordError) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Reason) }

// arrange puts paths in an order that does not depend on the caller's, and names the cluster of each.
func arrange(given []string, options Options) (paths, clusters []string) {
	paths = slices.Clone(given)
	slices.SortFunc(paths, func(a, b string) int { return cmp.Or(cmp.Compare(input.Name(a), input.Name(b)), cmp.Compare(a, b)) })
	paths = slices.Compact(paths)
	uses := map[string]int{}
	for _, path := range paths {
		cluster := options.Cluster
		if options.Separate {
			if cluster != "" {
				cluster += "/"
			}
			cluster += input.Name(path)
			uses[cluster]++
			if uses[cluster] > 1 {
				cluster += "#" + strconv.Itoa(uses[cluster])
			}
		}
		clusters = append(clusters, cluster)
	}
	return paths, clusters
}
