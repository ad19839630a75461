package main

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/hindspan/hindspan/internal/command/job"
	"github.com/hindspan/hindspan/internal/dev/otlptest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

func manual(t *testing.T) map[string]string {
	t.Helper()
	pages := map[string]string{}
	names, _ := filepath.Glob(spantest.Path("docs", "*.md"))
	for _, name := range append(names, spantest.Path("README.md"), spantest.Path("CHANGELOG.md")) {
		pages[name] = spantest.Read(t, name)
	}
	return pages
}

// Each example is a command, and then its output with […] for any lines that are left out.
func TestTheExamplesInTheManualShowRealOutput(t *testing.T) {
	const leftOut = "[…]\n"
	pages, folder := manual(t), t.TempDir()
	if err := os.Symlink(spantest.Path("testdata"), filepath.Join(folder, "testdata")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(folder)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", otlptest.Start(t, "http/protobuf", nil, nil).URL)
	tried := 0
	for name, page := range pages {
		for _, example := range regexp.MustCompile("(?s)```console\n\\$ hindspan (.*?)\n(.*?)```").FindAllStringSubmatch(page, -1) {
			tried++
			var printed bytes.Buffer
			a := &app{Terminal: job.Terminal{Stdout: &printed, Stderr: &printed, Interrupt: t.Context(), CleanUp: make(chan func(), 1)}}
			code := a.run(strings.Fields(example[1]))
			want := "^" + strings.ReplaceAll(regexp.QuoteMeta(example[2]), regexp.QuoteMeta(leftOut), `(.*\n)*`) + `\n*$`
			if code != 0 || !regexp.MustCompile(want).Match(printed.Bytes()) {
				t.Errorf("%s: hindspan %s exits %d, and prints:\n%s", filepath.Base(name), example[1], code, &printed)
			}
		}
	}
	if !strings.Contains(spantest.Read(t, "report.html"), "slow fdatasync on cp0") || tried < 10 {
		t.Errorf("the tutorial's page lacks the cause, or there are only %d examples", tried)
	}
}

func TestEveryFlagAndJSONFieldIsDocumented(t *testing.T) {
	docs := strings.Join(slices.Collect(maps.Values(manual(t))), "")
	for _, command := range new(app).commands() {
		command.Flags().VisitAll(func(f *pflag.Flag) {
			if !strings.Contains(docs, "`--"+f.Name) {
				t.Errorf("--%s is not in the docs", f.Name)
			}
		})
	}
	broken, well := spantest.Incident("k1.34-etcd3.5-damage"), spantest.Incident("k1.34-etcd3.6-healthy")
	for _, arguments := range [][]string{{"report", "--separate"}, {"top"}, {"inspect"}, {"compare"}} {
		printed := output(t, append(arguments, "--format", "json", broken, well)...)
		for _, field := range regexp.MustCompile(`(?m)^ *"(\w+)":`).FindAllStringSubmatch(printed, -1) {
			if name := "`" + field[1] + "`"; !strings.Contains(docs, name) {
				t.Errorf("%s's JSON field %s is not in the docs", arguments[0], name)
				docs += name
			}
		}
	}
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	pages := manual(t)
	hasHeading := func(page, anchor string) bool {
		return slices.ContainsFunc(regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1), func(heading []string) bool {
			return strings.NewReplacer(" ", "-", ".", "", ",", "", "'", "").Replace(strings.ToLower(heading[1])) == anchor
		})
	}
	for name, page := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^)#]*)#?([^)]*)\)`).FindAllStringSubmatch(page, -1) {
			target := filepath.Join(filepath.Dir(name), cmp.Or(link[1], filepath.Base(name)))
			if _, err := os.Stat(target); err != nil || link[2] != "" && !hasHeading(pages[target], link[2]) {
				t.Errorf("%s links to %s#%s", filepath.Base(name), link[1], link[2])
			}
		}
	}
}
