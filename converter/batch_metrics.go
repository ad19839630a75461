package converter

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/hindspan/hindspan/converter/internal/input"
	"github.com/hindspan/hindspan/converter/internal/metrics"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/scrape"
	"github.com/hindspan/hindspan/internal/base/secrets"
)

// readReplies reads answers of the query API. What came before a damaged one is kept.
func (b *batch) readReplies(text io.Reader) (*metrics.Reader, error) {
	reader := &metrics.Reader{Selector: b.options.Labels}
	if err := scrape.EachReply(text, reader.AddReply); err != nil {
		return reader, input.ReadError{Err: fmt.Errorf("a reply of Prometheus is cut or damaged (%w); save it again", err)}
	}
	return reader, nil
}

// takeMetrics passes on the readings of a file's dumps. Its history waits until it is known who wrote the logs.
func (b *batch) takeMetrics(file *openFile, reader *metrics.Reader) {
	readings, targets := reader.Finish(file.Path)
	for _, reading := range readings {
		reading.File, reading.Source.Cluster = file.Path, file.cluster
		b.outbox.addSignal(reading)
	}
	content := ContentMetrics
	if reader.HasHistory() {
		content, b.targets[file.cluster] = ContentHistory, append(b.targets[file.cluster], targets...)
	}
	b.summary.addOther(file.Path, content)
	if line := reader.FirstBadLine; line > 0 {
		b.summary.note(NoticeBadMetrics, file.Given,
			fmt.Sprintf("line %d is no metric, and was passed over with any others like it; save the dump again, whole", line))
	}
	if reader.IsFull() {
		b.summary.note(NoticeNotRead, file.Given, "it has too many series or too long a time, and some of that was not read; split the file, or choose one cluster with --prometheus-label")
	}
	if len(reader.Problems) > 0 {
		b.summary.note(NoticeHistoryIncomplete, file.Given, "the history is incomplete: "+secrets.Quote(reader.Problems[0]))
	}
}

// addHistory asks a server, if there is one, for the time that the logs cover. It then passes on all series.
func (b *batch) addHistory(ctx context.Context) {
	if tap := b.options.Tap; tap != nil && tap.History != nil && b.options.Signals != nil {
		var covered []period.Period
		for _, lane := range b.lanes {
			covered = append(covered, lane.Periods()...)
		}
		replies := tap.History(ctx, period.Union(covered))
		defer replies.Close()
		reader, err := b.readReplies(replies)
		if err != nil {
			reader.Problems = append(reader.Problems, err.Error())
		}
		b.summary.Files++
		b.takeMetrics(&openFile{File: input.File{Path: "Prometheus", Given: "Prometheus"}, cluster: b.options.Cluster}, reader)
		b.targets[b.options.Cluster] = slices.Clip(b.targets[b.options.Cluster]) // even an empty answer is judged
	}
	for _, cluster := range slices.Sorted(maps.Keys(b.targets)) {
		logged := slices.DeleteFunc(b.inventory.Instances(), func(i evidence.Instance) bool { return i.Cluster != cluster })
		all, problem := metrics.Match(b.targets[cluster], logged)
		isSaid := slices.ContainsFunc(b.summary.Notices, func(n Notice) bool { return n.Code == NoticeHistoryIncomplete })
		if problem != "" && (!isSaid || len(b.targets[cluster]) > 0) {
			b.summary.note(NoticeHistoryIncomplete, "", problem)
		}
		for _, s := range all {
			s.Source.Cluster = cluster
			b.outbox.addSignal(s)
			if h := &b.summary.History; h.Start.IsZero() || s.Start.Before(h.Start) {
				h.Start = s.Start
			}
			if h := &b.summary.History; s.End.After(h.End) {
				h.End = s.End
			}
		}
	}
	b.targets = nil
}
