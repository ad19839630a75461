package job

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/scrape"
	"github.com/hindspan/hindspan/internal/base/terminal"
)

const (
	// calmBefore is how much history is fetched from before the logs, to compare with.
	calmBefore = int64(15 * time.Minute)
	// usualHistory is fetched if there are no logs and no --since. longestHistory bounds what the logs' own time can ask for.
	usualHistory, longestHistory = 6 * time.Hour, int64(72 * time.Hour)
)

// fetchHistory returns the server's replies for the time that the logs cover, or with no logs for that of the flags.
func (j *Job) fetchHistory(ctx context.Context, covered period.List) io.ReadCloser {
	replies, out := io.Pipe()
	periods, isCut := j.periodsToFetch(covered, time.Now())
	bar := &progress{}
	if !j.Quiet && terminal.Of(j.Stderr).Interactive {
		bar = &progress{screen: j.Stderr, started: time.Now(), task: "fetching history"}
	}
	j.Prometheus.Progress = bar.set
	go func() {
		defer out.Close()
		defer bar.hide()
		if isCut {
			_, _ = out.Write(scrape.Failure("only the last three days of the logs' time were fetched; choose others with --since and --until")) // a pipe fails only once nobody reads
		}
		if len(periods) > 0 {
			_ = j.Prometheus.Fetch(ctx, periods, out) // its last reply has the error
		}
	}()
	return replies
}

func (j *Job) periodsToFetch(covered period.List, now time.Time) (periods period.List, isCut bool) {
	if len(covered) == 0 {
		for _, flag := range j.undated {
			*flag.value = flag.given.Latest(now)
		}
		until := cmp.Or(j.Filter.Until, now)
		return period.List{period.Of(cmp.Or(j.Filter.Since, until.Add(-usualHistory)), until)}, false
	}
	from, to := covered[len(covered)-1].End-longestHistory, covered[len(covered)-1].End+int64(time.Minute)
	if !j.Filter.Until.IsZero() {
		to = min(to, j.Filter.Until.UnixNano())
		from = to - longestHistory
	}
	if !j.Filter.Since.IsZero() {
		from = j.Filter.Since.UnixNano()
	}
	for _, p := range covered {
		isCut = isCut || p.Start < from && j.Filter.Since.IsZero()
		if p = (period.Period{Start: max(p.Start-calmBefore, from), End: min(p.End+int64(time.Minute), to)}); p.Start < p.End {
			periods = periods.Add(p)
		}
	}
	return periods, isCut
}
