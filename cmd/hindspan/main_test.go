package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/base/terminal"
	"github.com/hindspan/hindspan/internal/command/job"
	"github.com/hindspan/hindspan/internal/dev/otlptest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"hindspan": main, pluginFile: main, completerFile: main})
}

func TestScripts(t *testing.T) {
	// A child inherits a signal that is ignored, as under nohup, but not one that is caught.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		server := otlptest.Start(t, "http/protobuf", nil, nil)
		rejecting := otlptest.Start(t, "grpc", nil, func(context.Context, otlptest.Request) otlptest.Answer {
			return otlptest.Answer{Rejected: 2, Message: "too old"}
		})
		env.Vars = append(env.Vars, "DATA="+spantest.Path("testdata"), "LOGS="+spantest.Recording("k1.23-etcd3.4-zap"),
			"OTLP="+server.URL, "SPARE="+otlptest.Start(t, "http/protobuf", nil, nil).URL, "REJECTING="+rejecting.URL, "CLOSED="+otlptest.ClosedPort(t))
		env.Values["server"] = server
		return nil
	}, Cmds: map[string]func(*testscript.TestScript, bool, []string){
		// received TOTAL DISTINCT checks the spans at $OTLP.
		"received": func(ts *testscript.TestScript, _ bool, args []string) {
			if got := fmt.Sprint(ts.Value("server").(*otlptest.Server).Spans()); got != strings.Join(args, " ") {
				ts.Fatalf("the server has %s spans", got)
			}
		},
		// exits CODE ARGUMENTS... runs hindspan in this process.
		"exits": func(ts *testscript.TestScript, _ bool, args []string) {
			a := &app{Terminal: job.Terminal{Stdin: strings.NewReader(""), Stdout: ts.Stdout(), Stderr: ts.Stderr(), Interrupt: context.Background(), CleanUp: make(chan func(), 1)}}
			if code := fmt.Sprint(a.run(args[1:])); code != args[0] {
				ts.Fatalf("exit code %s", code)
			}
		},
		// await FILE TEXT waits until a file holds some text.
		"await": func(ts *testscript.TestScript, _ bool, args []string) {
			for range 3000 {
				if content, _ := os.ReadFile(ts.MkAbs(args[0])); strings.Contains(string(content), args[1]) {
					return
				}
				time.Sleep(10 * time.Millisecond)
			}
			ts.Fatalf("%s never held %q", args[0], args[1])
		},
	}})
}

func output(t *testing.T, arguments ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	a := &app{Terminal: job.Terminal{Stdout: &stdout, Stderr: &stderr, Interrupt: t.Context(), CleanUp: make(chan func(), 1)}}
	if code := a.run(arguments); code != 0 {
		t.Fatalf("exit %d: %s", code, &stderr)
	}
	return stdout.String()
}

func TestGoldenOutput(t *testing.T) {
	for name, arguments := range map[string][]string{
		"report.txt":  {"report", spantest.Recording("k1.34-etcd3.7-ha")},
		"tree.txt":    {"convert", "--format", "tree", "--min-duration", "2s", spantest.Recording("k1.23-etcd3.4-zap")},
		"spans.jsonl": {"convert", spantest.Path("testdata", "cases", "journal-k3s-mixed.log")},
	} {
		got, path := output(t, arguments...), spantest.Path("testdata", "golden", name)
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if diff := cmp.Diff(spantest.Read(t, path), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAFilterLeavesNoLinkToADroppedTrace(t *testing.T) {
	linksOf := func(arguments ...string) (links, dangling int) {
		file := output(t, append([]string{"convert", spantest.Recording("k1.34-etcd3.7-ha")}, arguments...)...)
		spans := spantest.ConvertText(t, converter.Options{}, file).All()
		for _, n := range spans {
			for _, link := range n.Links().All() {
				links++
				if !slices.ContainsFunc(spans, func(target *spantree.Node) bool { return target.TraceID() == link.TraceID() }) {
					dangling++
				}
			}
		}
		return links, dangling
	}
	all, _ := linksOf()
	kept, dangling := linksOf("--min-duration", "5s")
	if dangling > 0 || kept == 0 || kept == all {
		t.Errorf("%d of %d links are kept, and %d of them lead nowhere", kept, all, dangling)
	}
}

func TestHelpFitsTheScreen(t *testing.T) {
	examples := regexp.MustCompile(`(?s)Examples:.*?\n\n`)
	a := &app{}
	for _, command := range a.commands() {
		for _, width := range []int{70, 80, 120} {
			for line := range strings.SplitSeq(examples.ReplaceAllString(a.helpText(command, width), ""), "\n") {
				if terminal.Width(line) > width {
					t.Errorf("at %d columns: %q", width, line)
				}
			}
		}
	}
}
