package logtest

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	auditIDStart = regexp.MustCompile(`audit-id:[0-9a-f]{8}`)
	routineLine  = regexp.MustCompile(`(?m)^.*(Skipping API|Adding GroupVersion|Starting |quota admission|/etcd\.go:|started to purge).*\n`)
)

// Repeat writes copies of a recorded log, each a day after the last and with
// audit ids of its own. noise adds that many times as many bytes of the log's routine lines.
func Repeat(w io.Writer, log []byte, day time.Time, copies, noise int) error {
	routine := bytes.Join(routineLine.FindAll(log, -1), nil)
	text := append([]byte("\n"), bytes.Repeat(routine, noise*len(log)/max(len(routine), 1))...)
	text = append(text, log...)
	ids := auditIDStart.FindAllIndex(text, -1)
	for n := range copies {
		for _, at := range ids {
			copy(text[at[0]:], fmt.Sprintf("audit-id:%08x", n))
		}
		dated := text
		for _, layout := range []string{"2006-01-02T", "02-Jan-2006 ", "\nI0102 ", "\nW0102 ", "\nE0102 "} {
			dated = bytes.ReplaceAll(dated, []byte(day.Format(layout)), []byte(day.AddDate(0, 0, n).Format(layout)))
		}
		if _, err := w.Write(dated[1:]); err != nil {
			return err
		}
	}
	return nil
}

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

// TimedLine is a line with the time at which it was written.
type TimedLine struct {
	At         time.Time
	File, Text string
}

var otherStamp = regexp.MustCompile(`(?:"stageTimestamp":"|^\{"level":"\w+","ts":"|^\S{4,16}\[)(\d{4}-[^"\]]+)`)

// ReadUnpacked returns a file's content, unpacked if its name ends in .gz.
func ReadUnpacked(name string) ([]byte, error) {
	content, err := os.ReadFile(name)
	if err != nil || !strings.HasSuffix(name, ".gz") {
		return content, err
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unpacker)
}

// InTimeOrder merges the lines of logs, as a collector would have got them. year is that of the first line.
func InTimeOrder(files []string, year int) (all []TimedLine, err error) {
	for _, file := range files {
		text, err := ReadUnpacked(file)
		if err != nil {
			return nil, err
		}
		all = append(all, Timed(strings.TrimSuffix(filepath.Base(file), ".gz"), text, year)...)
	}
	slices.SortStableFunc(all, func(a, b TimedLine) int { return a.At.Compare(b.At) })
	return all, nil
}

// Timed gives each line of one log its time.
func Timed(file string, text []byte, year int) (lines []TimedLine) {
	newYear := time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC)
	last := newYear
	for line := range bytes.Lines(text) {
		at := timeOf(line, last)
		if match := otherStamp.FindSubmatch(line); match != nil {
			at, _ = time.Parse(time.RFC3339, string(match[1])) // or else the zero time, which moves nothing
		}
		if at.After(last) {
			last = at
		}
		lines = append(lines, TimedLine{last, file, string(line)})
	}
	// The lines above the first with a time get that time.
	for n := len(lines) - 2; n >= 0; n-- {
		if lines[n].At.Equal(newYear) {
			lines[n].At = lines[n+1].At
		}
	}
	return lines
}
