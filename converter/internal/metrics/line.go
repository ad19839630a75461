package metrics

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/ascii"
)

// Relevance is what a line of text is to a reader of metrics.
type Relevance uint8

// The degrees of relevance.
const (
	// NoMetric is any other text.
	NoMetric Relevance = iota
	// Unwanted is a comment of a dump, or a series that says nothing about the causes that hindspan knows.
	Unwanted
	// Wanted begins as one of the series in the table, although it may be cut.
	Wanted
)

// Two series that are in no table say whose dump it is.
const startTime, serverID = "process_start_time_seconds", "etcd_server_id"

// pasteMarks are what an editor or a chat puts before each line.
const pasteMarks = " \t>"

// Judge looks at one line by itself, so that a dump is found wherever it stands: under a prompt, in a code fence or after a log.
func Judge(line string) Relevance {
	line = strings.TrimLeft(line, pasteMarks)
	if strings.HasPrefix(line, "# HELP ") || strings.HasPrefix(line, "# TYPE ") {
		return Unwanted
	}
	name := nameOf(line)
	if !strings.Contains(name, "_") || !ascii.OpensWith(line[len(name):], "{ \t") {
		return NoMetric
	}
	if m, _ := findMetric(name, line); m != nil || name == startTime || name == serverID {
		return Wanted
	}
	// A container's name may look like a metric's, but a log line follows it.
	_, err := strconv.ParseFloat(line[strings.LastIndexAny(line, " \t")+1:], 64)
	if err == nil && (line[len(name)] == '{' || len(strings.Fields(line)) <= 3) {
		return Unwanted
	}
	return NoMetric
}

func nameOf(line string) string {
	if line == "" || !ascii.IsLetter(line[0]) {
		return ""
	}
	end := 0
	for end < len(line) && (ascii.IsLetter(line[end]) || ascii.IsDigit(line[end]) || line[end] == '_') {
		end++
	}
	return line[:end]
}

// sample matches a series, its value, and perhaps a timestamp. OpenMetrics has fractions in that, which the library refuses.
var sample = regexp.MustCompile(`^(\w+(?:\{(?:[^"}]|"(?:[^"\\]|\\.)*")*\})?)[ \t]+(\S+)([ \t]+[\d.e+]+)?(?: # .*)?$`)
