// Package tap is how hindspan's own commands reach into a converter. It is kept here so that it is no part of the public API.
package tap

import (
	"context"
	"io"
	"time"

	"github.com/hindspan/hindspan/internal/base/period"
)

// Tap is given to a converter in its options. Snapshot is the converter's type of that name.
type Tap[Snapshot any] struct {
	// The converter sets these four.
	Snapshot func(cluster string) Snapshot
	// Logs returns, by cluster, the logs that have had lines in the last six hours.
	Logs func() map[string][]Log
	// Remember returns what has been learnt of the sources: who writes each, in which version, and how many lines it has had.
	// It holds no records. To lose none in a restart, give it to Recall, and push the last minutes' lines again.
	Remember func() ([]byte, error)
	Recall   func([]byte) error

	// Follow calls Advanced each time that it has moved the time on, and a last time when it has flushed. It may be nil.
	Advanced func(ctx context.Context, now time.Time, isLast bool) error
	// Follow tells Ended at once of a pipe that ends while others go on. It may be nil.
	Ended func(notice string)

	// History gives a batch the replies of a Prometheus server, once the time that the logs cover is known. It may be nil.
	History func(ctx context.Context, covered period.List) io.ReadCloser
}

// Log is how far one process's log, or its audit log, has come.
type Log struct {
	Service, Instance, Node string
	// File is as in the spans' log.file.path.
	File  string
	Audit bool
	// Newest is the time of its latest line, and Arrived the converter's time when that came.
	Newest, Arrived time.Time
	// IsSteady is set if its lines come at the pace at which they were written, as those of a backlog do not.
	IsSteady bool
}

// Process names the writer, within its cluster.
func (l *Log) Process() string { return l.Service + " " + l.Instance }

// Now is the time by the log's own clock, when the converter's shows another.
func (l *Log) Now(converters time.Time) time.Time { return l.Newest.Add(converters.Sub(l.Arrived)) }
