package metrics

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/hindspan/hindspan/converter/internal/ascii"
	"github.com/hindspan/hindspan/internal/catalog"
)

// Relevance is what a line of text is to a reader of metrics.
type Relevance uint8

// The degrees of relevance.
const (
	// NoMetric is any other text.
	NoMetric Relevance = iota
	// Unwanted is a comment of a dump, or a series that says nothing about the causes that hindspan knows.
	Unwanted
	// Wanted begins as one of the series in the catalog, although it may be cut.
	Wanted
)

// pasteMarks are what an editor or a chat puts before each line.
const pasteMarks = " \t>"

// Judge looks at one line by itself, so that a dump is found wherever it stands: under a prompt, in a code fence or after a log.
// Other lines that begin with the same opening are of the same metric.
func Judge(whole string) (relevance Relevance, opening string) {
	line := strings.TrimLeft(whole, pasteMarks)
	if strings.HasPrefix(line, "# HELP ") || strings.HasPrefix(line, "# TYPE ") {
		return Unwanted, ""
	}
	name, end := nameOf(line)
	isNamed := strings.Contains(name, "_") && ascii.OpensWith(line[end:], `{ 	"`) || name == "up" && ascii.OpensWith(line[end:], `{"`)
	if !isNamed {
		return NoMetric, ""
	}
	opening = whole[:len(whole)-len(line)+end+1]
	if inDumps[name] != nil || inHistory[name] != nil {
		return Wanted, opening
	}
	// A container's name may look like a metric's, but a log line follows it.
	_, err := strconv.ParseFloat(line[strings.LastIndexAny(line, " \t")+1:], 64)
	switch {
	case err != nil:
	case line[end] == '{' || line[0] == '{':
		return Unwanted, opening
	case len(strings.Fields(line)) <= 3:
		return Unwanted, ""
	}
	return NoMetric, ""
}

// nameLabel is how promtool tsdb dump gives the name: as one label among the others.
const nameLabel = `__name__="`

// nameOf returns the metric's name in a line, and where that ends.
func nameOf(line string) (name string, end int) {
	start := 0
	if len(line) > 1 && line[0] == '{' && (line[1] == '_' || ascii.IsLetter(line[1])) && strings.Contains(line, nameLabel) {
		start = strings.Index(line, nameLabel) + len(nameLabel)
	}
	end = start
	for end < len(line) && (ascii.IsLetter(line[end]) || end > start && (ascii.IsDigit(line[end]) || line[end] == '_' || line[end] == ':')) {
		end++
	}
	return line[start:end], end
}

// seriesForm matches the part of a line that comes before its value.
var seriesForm = regexp.MustCompile(`^\w*(?:\{(?:[^"}]|"(?:[^"\\]|\\.)*")*\})?[ \t]`)

// parseLabels returns nil for text that is no series.
func parseLabels(series string) model.Metric {
	name, end := nameOf(series)
	if series[0] == '{' {
		series = name + series[:end-len(name)-len(nameLabel)] + strings.TrimLeft(series[end+1:], ", ")
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(series + " 0\n"))
	found := families[name].GetMetric()
	if err != nil || len(found) != 1 {
		return nil
	}
	labels := model.Metric{model.MetricNameLabel: model.LabelValue(strings.Clone(name))}
	for _, pair := range found[0].GetLabel() {
		labels[model.LabelName(pair.GetName())] = model.LabelValue(pair.GetValue())
	}
	return labels
}

// parseSample reads what follows a series. at is in nanoseconds, or 0 if the sample has no time.
func parseSample(text string) (value float64, at int64, ok bool) {
	// OpenMetrics counts seconds, and the other formats milliseconds. As seconds, this would be the year 5138.
	const leastMilliseconds, mostMilliseconds = 1e11, 9e12
	text, _, _ = strings.Cut(text, " # ") // an exemplar
	number, stamp, _ := strings.Cut(strings.TrimSpace(text), " ")
	value, err := strconv.ParseFloat(number, 64)
	if err != nil || stamp == "" {
		return value, 0, err == nil
	}
	milliseconds, err := strconv.ParseFloat(strings.TrimSpace(stamp), 64)
	if milliseconds < leastMilliseconds {
		milliseconds *= 1000
	}
	return value, int64(milliseconds+0.5) * 1e6, err == nil && milliseconds > 0 && milliseconds < mostMilliseconds
}

// use is one way in which the series of a name are read.
type use struct {
	row  *catalog.MetricRow
	part catalog.Part
	// conditions holds what some labels must match.
	conditions map[model.LabelName]*regexp.Regexp
}

// uses holds them by name.
type uses map[string][]*use

var inDumps, inHistory = indexUses(false), indexUses(true)

func indexUses(isHistory bool) uses {
	matcher := regexp.MustCompile(`(\w+)=~?"([^"]*)"`)
	all := uses{}
	for n := range catalog.Metrics {
		row, conditions := &catalog.Metrics[n], map[model.LabelName]*regexp.Regexp{}
		for _, found := range matcher.FindAllStringSubmatch(string(row.Metric), -1) {
			conditions[model.LabelName(found[1])] = regexp.MustCompile("^(?:" + found[2] + ")$")
		}
		for _, series := range row.Series(isHistory) {
			all[series.Name] = append(all[series.Name], &use{row, series.Part, conditions})
		}
	}
	return all
}

// of returns how a series is read, or nil if it is not.
func (all uses) of(labels model.Metric) *use {
	for _, u := range all[string(labels[model.MetricNameLabel])] {
		matches := true
		for name, pattern := range u.conditions {
			matches = matches && pattern.MatchString(string(labels[name]))
		}
		if matches {
			return u
		}
	}
	return nil
}

func (u *use) subject(labels model.Metric) string {
	return string(labels[model.LabelName(u.row.Label)])
}
