package job

import (
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
)

// progress is a bar that appears only once the work has proved long.
type progress struct {
	screen  io.Writer
	started time.Time
	bar     *progressbar.ProgressBar
}

func (p *progress) set(read, total int64) {
	if p.bar == nil && p.screen != nil && time.Since(p.started) > 500*time.Millisecond {
		p.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(p.screen), progressbar.OptionShowBytes(true),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetDescription("reading"), progressbar.OptionSetWidth(20),
			progressbar.OptionSetSpinnerChangeInterval(0))
	}
	if p.bar != nil {
		if total > 0 && read >= total {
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
