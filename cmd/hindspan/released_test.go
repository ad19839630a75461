package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/dev/otlptest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

var releasedBinary = flag.String("release", "", "add what this released binary offers to testdata/released")

// surfaces lists, by the file that stores it, each thing on which a user's script can depend.
var surfaces = map[string]func(program) []string{
	"flags.txt":         program.flags,
	"exit-codes.txt":    program.exitCodes,
	"report-fields.txt": program.reportFields,
	"other-fields.txt":  program.otherFields,
	"attributes.txt":    program.attributes,
	"ids.txt":           program.ids,
}

// TestWhatWasReleasedStillHolds lets each surface grow, but not lose or change a line.
func TestWhatWasReleasedStillHolds(t *testing.T) {
	for file, describe := range surfaces {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			path := spantest.Path("testdata", "released", file)
			if *releasedBinary != "" {
				addLines(t, path, describe(program{t, *releasedBinary}))
			}
			today := describe(program{t, "hindspan"}) // TestMain has put it on the PATH
			slices.Sort(today)
			for line := range strings.Lines(spantest.Read(t, path)) {
				if _, found := slices.BinarySearch(today, strings.TrimSuffix(line, "\n")); !found {
					t.Errorf("released, but gone or changed: %s", line)
				}
			}
		})
	}
}

func addLines(t *testing.T, path string, lines []string) {
	stored, _ := os.ReadFile(path) // a new surface has no file yet
	for line := range strings.Lines(string(stored)) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	slices.Sort(lines)
	text := strings.Join(slices.Compact(lines), "\n") + "\n"
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// program is a hindspan binary, seen from outside.
type program struct {
	t    *testing.T
	path string
}

// run runs the program in testdata.
func (p program) run(arguments ...string) (stdout string, exitCode int) {
	command := exec.CommandContext(p.t.Context(), p.path, arguments...)
	command.Dir = spantest.Path("testdata")
	out, err := command.Output()
	var exit *exec.ExitError
	if err != nil && !errors.As(err, &exit) {
		p.t.Fatal(err)
	}
	return string(out), command.ProcessState.ExitCode()
}

// flagInHelp matches a flag's short name, its long name, and the name of its value if it takes one.
var flagInHelp = regexp.MustCompile(`(?m)^ {2,6}(?:(-\w), )?(--[\w-]+)(?:\[=true\|false\])?( \S+)?  `)

func (p program) flags() (lines []string) {
	for _, command := range []string{"collect", "compare", "convert", "export", "inspect", "report", "top", "version", "completion"} {
		help, _ := p.run(command, "--help")
		for _, match := range flagInHelp.FindAllStringSubmatch(help, -1) {
			short, long, value := match[1], match[2], ""
			if match[3] != "" {
				value = " VALUE"
			}
			lines = append(lines, command+" "+long+value)
			if short != "" {
				lines = append(lines, command+" "+short+" is "+long)
			}
		}
	}
	return lines
}

func (p program) exitCodes() (lines []string) {
	places := strings.NewReplacer("LOGS", "recordings/k1.23-etcd3.4-zap", "SCRATCH", p.t.TempDir(),
		"SERVER", otlptest.Start(p.t, "http/protobuf", nil, nil).URL, "NOBODY", otlptest.ClosedPort(p.t))
	for _, commandLine := range []string{
		"convert LOGS",
		"convert LOGS --format tree",
		"convert LOGS --format proto -o SCRATCH/spans.pb",
		"convert LOGS --resource nothing",
		"convert stored/spans-v1.jsonl stored/spans-v1.pb",
		"convert cases/grep-steps-only.log",
		"report LOGS",
		"report LOGS --format html",
		"export LOGS --endpoint SERVER",
		"top incidents/k1.34-etcd3.6-healthy --fail-on slo",
		"version",

		"top incidents/k1.34-etcd3.5-damage --fail-on slo",
		"compare incidents/k1.34-etcd3.6-healthy incidents/k1.34-etcd3.6-one-disk --fail-on worse",

		"convert missing.log",
		"convert LOGS missing.log",
		"convert README.md",
		"convert --strict cases/grep-steps-only.log",
		"report missing.log",
		"export LOGS --endpoint NOBODY --retry-for 0 --undelivered SCRATCH/left.jsonl",

		"frobnicate",
		"convert LOGS --frobnicate",
		"convert LOGS --format xml",
		"convert LOGS --since yesterday",
		"report LOGS --timezone Mars/Olympus",
		"export LOGS --protocol udp",
		"export LOGS --endpoint SERVER --header nameless",
	} {
		_, code := p.run(strings.Fields(places.Replace(commandLine))...)
		lines = append(lines, fmt.Sprint(code, " ", commandLine))
	}
	return lines
}

func (p program) reportFields() (lines []string) {
	for _, recording := range spantest.Recordings() {
		report, _ := p.run("report", "--format", "json", "--cluster", "c", recording)
		lines = append(lines, fieldsOf("report", json.RawMessage(report))...)
	}
	// Only a finding that repeats has a rate.
	report, _ := p.run(append([]string{"report", "--format", "json"}, spantest.Recordings()...)...)
	return append(lines, fieldsOf("report", json.RawMessage(report))...)
}

// otherFields describes the JSON of the commands other than report.
func (p program) otherFields() (lines []string) {
	for _, commandLine := range []string{
		"top incidents/k1.34-etcd3.6-apiservers",
		"top incidents/k1.34-etcd3.5-damage --by client,user,verb,resource,namespace,object,status,apiserver",
		"compare incidents/k1.34-etcd3.6-healthy incidents/k1.34-etcd3.6-one-disk",
		"inspect incidents/k1.34-etcd3.6-rolling",
	} {
		words := strings.Fields(commandLine)
		document, _ := p.run(append(words, "--format", "json")...)
		lines = append(lines, fieldsOf(words[0], json.RawMessage(document))...)
	}
	return lines
}

// fieldsOf lists the path and type of every value in a JSON document.
func fieldsOf(path string, value json.RawMessage) (lines []string) {
	var object map[string]json.RawMessage
	var array []json.RawMessage
	switch {
	case string(value) == "null":
		return []string{path + " null"}
	case json.Unmarshal(value, &object) == nil:
		for key, member := range object {
			lines = append(lines, fieldsOf(path+"."+key, member)...)
		}
		return lines
	case json.Unmarshal(value, &array) == nil:
		for _, element := range array {
			lines = append(lines, fieldsOf(path+"[]", element)...)
		}
		return lines
	case bytes.HasPrefix(value, []byte(`"`)):
		return []string{path + " string"}
	case string(value) == "true" || string(value) == "false":
		return []string{path + " boolean"}
	}
	return []string{path + " number"}
}

func (p program) spans(arguments ...string) *spantest.Spans {
	written, _ := p.run(append([]string{"convert", "--format", "proto"}, arguments...)...)
	spans := &spantest.Spans{}
	if _, err := converter.ConvertReader(p.t.Context(), "spans", strings.NewReader(written), converter.Options{}, spans.Consume); err != nil {
		p.t.Fatal(err)
	}
	return spans
}

func (p program) attributes() (lines []string) {
	add := func(place string, attributes pcommon.Map) {
		for key, value := range attributes.All() {
			lines = append(lines, place+" "+key+" "+value.Type().String())
		}
	}
	for _, span := range p.spans("--separate", "recordings", "cases").All() {
		add("span", span.Attributes())
		add("resource", span.Resource)
		for _, link := range span.Links().All() {
			add("link", link.Attributes())
		}
	}
	return lines
}

func (p program) ids() (lines []string) {
	add := func(mode string, spans *spantest.Spans) {
		for _, span := range spans.All() {
			line := fmt.Sprint(mode, " ", span.TraceID(), " ", span.SpanID())
			if span.Parent == nil {
				line += " " + span.Name()
			}
			lines = append(lines, line)
		}
	}
	add("batch", p.spans("recordings/k1.29-etcd3.5"))
	// Live ids also depend on the name of the cluster. The long wait makes all traces leave at the end of the file.
	add("live", p.spans("--follow", "--join-wait", "1h", "--separate", "recordings/k1.23-etcd3.4-zap/etcd.log"))
	return lines
}
