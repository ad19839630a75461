package logtest

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"time"
)

var (
	zapStamp  = regexp.MustCompile(`^\{"level":"\w+","ts":"([^"]+)"`)
	klogStamp = regexp.MustCompile(`^[IWEF](\d{4} \d\d:\d\d:\d\d\.\d{6})`)
)

// Stamp copies a log in UTC as a container runtime gives it: each line gets the time of the last
// line that had one, and then after. year is that of the first line.
func Stamp(w io.Writer, log io.Reader, year int, after string) error {
	const layout = "2006-01-02T15:04:05.000000000Z"
	lines, out := bufio.NewReader(log), bufio.NewWriter(w)
	last := time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC)
	for {
		line, err := lines.ReadBytes('\n')
		if len(line) > 0 {
			last = timeOf(line, last)
			_, _ = out.WriteString(last.Format(layout) + after) // Flush reports any failure
			_, _ = out.Write(line)
		}
		if errors.Is(err, io.EOF) {
			return out.Flush()
		}
		if err != nil {
			return err
		}
	}
}

func timeOf(line []byte, last time.Time) time.Time {
	if match := zapStamp.FindSubmatch(line); match != nil && !bytes.Contains(line, []byte("etcd-client")) {
		if at, err := time.Parse(time.RFC3339, string(match[1])); err == nil {
			return at
		}
	}
	match := klogStamp.FindSubmatch(line)
	if match == nil {
		return last
	}
	at, err := time.Parse("2006 0102 15:04:05", last.Format("2006 ")+string(match[1]))
	if err != nil {
		return last
	}
	if at.Month() < last.Month() {
		return at.AddDate(1, 0, 0)
	}
	return at
}
