package logtest

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// TimedLine is a line with the time at which it was written.
type TimedLine struct {
	At         time.Time
	File, Text string
}

var otherStamp = regexp.MustCompile(`(?:"stageTimestamp":"|^\{"level":"\w+","ts":"|^\S{4,16}\[)(\d{4}-[^"\]]+)`)

// InTimeOrder merges the lines of gzipped logs, as a collector would have got them. year is that of the first line.
func InTimeOrder(files []string, year int) (all []TimedLine, err error) {
	for _, file := range files {
		packed, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		unpacker, err := gzip.NewReader(bytes.NewReader(packed))
		if err != nil {
			return nil, err
		}
		text, err := io.ReadAll(unpacker)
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
