package converter_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func packed(t *testing.T, format, content string) string {
	t.Helper()
	var out bytes.Buffer
	var w io.WriteCloser
	var err error
	files := fstest.MapFS{"inner/a.log": {Data: []byte(content)}}
	switch format {
	case "tar":
		archive := tar.NewWriter(&out)
		check(t, errors.Join(archive.AddFS(files), archive.Close()))
		return out.String()
	case "zip":
		archive := zip.NewWriter(&out)
		check(t, errors.Join(archive.AddFS(files), archive.Close()))
		return out.String()
	case "gz":
		w = gzip.NewWriter(&out)
	case "zst":
		w, err = zstd.NewWriter(&out)
	case "xz":
		w, err = xz.NewWriter(&out)
	}
	check(t, err)
	_, err = io.WriteString(w, content)
	check(t, errors.Join(err, w.Close()))
	return out.String()
}

func TestArchives(t *testing.T) {
	log := slowLines(t, "k1.23-etcd3.4-zap")
	want := spantest.ConvertText(t, defaults, log).Shapes()
	for _, layers := range []string{"gz", "zst", "xz", "zip", "tar gz", "gz tar zip tar zst"} {
		content := log
		for format := range strings.FieldsSeq(layers) {
			content = packed(t, format, content)
		}
		same(t, layers+" as a file", spantest.ConvertFiles(t, defaults, "bundle", content).Shapes(), want)
		same(t, layers+" as a stream", spantest.ConvertText(t, defaults, content).Shapes(), want)
	}
	bzipped, err := base64.StdEncoding.DecodeString("QlpoOTFBWSZTWaxmlLwAABVfgAAQUGN1MACCBAoqJpwAIABBEjxNRk02iMjTahQADQAASAT4HxkdFmWZBPemlFe90LVEHkt8GHSdlBa39z9gyzIRykWrb8XckU4UJCsZpS8A")
	check(t, err)
	outline(t, spantest.ConvertText(t, defaults, string(bzipped)), "Get 0-900\n")
}

func TestBadInputsAreReportedAndTheRestConverts(t *testing.T) {
	log := slowLines(t, "k1.23-etcd3.4-zap")
	cut, deep := packed(t, "gz", packed(t, "tar", log)), "x"
	for range 4 {
		deep = packed(t, "tar", deep)
	}
	folder := spantest.Folder(t, "good.log", handler("Get", 1), "cut.tgz", cut[:len(cut)/2], "deep.tar", deep, "db", strings.Repeat("\x01\xfe\x00", 9000), "notes.txt", "hello")
	var spans spantest.Spans
	summary, err := converter.Convert(t.Context(), []string{folder, filepath.Join(folder, "missing")}, defaults, spans.Consume)
	var first *converter.InputError
	if !errors.As(err, &first) || !errors.Is(err, os.ErrNotExist) || !strings.Contains(err.Error(), "cut short") || !strings.Contains(err.Error(), "more than 3 deep") {
		t.Fatalf("error = %v", err)
	}
	same(t, "passed over", summary.PassedOver, 2)
	same(t, "the good file", len(spans.Named("Get pods")), 1)
	same(t, "the start of the cut one", len(spans.Roots) > 10, true)

	_, err = converter.ConvertReader(t.Context(), "x", strings.NewReader("hello\n"), defaults, spans.Consume)
	same(t, "no logs", errors.Is(err, converter.ErrNoLogs), true)
}

func TestRotatedFilesMayOverlapOrSplitABlock(t *testing.T) {
	for _, recording := range []string{"k1.29-etcd3.5", "k1.18-etcd3.4"} {
		all := lines(spantest.Read(t, spantest.Recording(recording, "kube-apiserver.log")))
		text := func(from, to int) string { return strings.Join(all[from:to], "\n") + "\n" }
		want := spantest.ConvertText(t, defaults, text(0, len(all))).Shapes()
		for cut := len(all) - 40; cut < len(all)-34; cut++ {
			for _, overlap := range []int{0, 9} {
				got := spantest.ConvertFiles(t, defaults, "api.log.1", text(0, cut), "api.log", text(cut-overlap, len(all)))
				same(t, fmt.Sprint(recording, " cut at ", cut, " overlap ", overlap), got.Shapes(), want)
				same(t, "skipped", fmt.Sprint(got.Summary.Skipped), "[]")
			}
		}
	}
}

func TestLimitsRefuseOneRecord(t *testing.T) {
	var manySteps, deep []string
	for i := range 10001 {
		manySteps = append(manySteps, step(fmt.Sprint("s", i), "", 0, 0))
	}
	for i := range 65 {
		deep = append(deep, strings.Repeat(" ", i)+nested("n", "", 0, 1))
	}
	for reason, bad := range map[string]string{
		"10,000 steps": handler("List", 1, manySteps...),
		"64 deep":      handler("List", 1, deep...),
		"4 MiB":        strings.Replace(handler("List", 1), "kubelet", strings.Repeat("x", 5<<20), 1),
		"12 envelopes": strings.Repeat(`{"a":`, 14) + quoted(handler("List", 1)) + strings.Repeat("}", 14) + "\n",
	} {
		var good logtest.Log
		good.Serial = 9
		good.Get("good", 5, 6)
		spans := spantest.ConvertText(t, defaults, "first line\n"+bad+good.String())
		outline(t, spans, "Get configmaps 0-1000\n  About to write a response 0-1000\n")
		same(t, reason, strings.Contains(fmt.Sprint(spans.Summary.Skipped), "test.log:2: ") && strings.Contains(fmt.Sprint(spans.Summary.Skipped), reason), true)
	}
	same(t, "10,000 steps are allowed", len(spantest.ConvertText(t, defaults, handler("List", 1, manySteps[1:]...)).All()), 10001)
}

func TestALogOnOneLineStreamsPastTheRecordLimit(t *testing.T) {
	var log strings.Builder
	check(t, logtest.Repeat(&log, []byte(spantest.Read(t, spantest.Recording("k1.29-etcd3.5", "kube-apiserver.log"))), time.Date(2026, 12, 25, 0, 0, 0, 0, time.UTC), 6, 5))
	same(t, "longer than a record", log.Len() > 5<<20, true)
	same(t, "spans", spantest.ConvertText(t, defaults, strings.ReplaceAll(log.String(), "\n", " ")).Shapes(), spantest.ConvertText(t, defaults, log.String()).Shapes())
}

func TestRepeatedProblemsAreSummarised(t *testing.T) {
	var log strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&log, "Trace[%d]: \"Get\" url:/x (04-Mar-2026 10:00:01.000) (total time: 900ms):\n", i)
	}
	s := spantest.ConvertText(t, defaults, log.String()).Summary
	same(t, "kept, counted, and examples", fmt.Sprint(s.Traces, s.Skipped[0].Count, len(s.Skipped[0].First)), "3000 3000 5")
}

func TestStopConvertsWhatWasRead(t *testing.T) {
	source, pipe := io.Pipe()
	defer pipe.Close()
	stop := make(chan struct{})
	go func() {
		_, _ = io.WriteString(pipe, handler("Get", 1))
		_, _ = io.WriteString(pipe, "\n") // returns once the first write has been taken in
		close(stop)
	}()
	var spans spantest.Spans
	s, err := converter.ConvertReader(t.Context(), "pipe", source, converter.Options{Stop: stop}, spans.Consume)
	check(t, err)
	same(t, "stopped, unread, traces", fmt.Sprint(s.Stopped, s.Unread, s.Traces), "true -1 1")
}

func TestErrorsOfTheConsumerAndTheContextEndTheRun(t *testing.T) {
	paths, refused := []string{spantest.Recording("k1.30-etcd3.6-busy")}, errors.New("refused")
	_, err := converter.Convert(t.Context(), paths, defaults, func(context.Context, ptrace.Traces) error { return refused })
	same(t, "consumer", errors.Is(err, refused), true)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = converter.Convert(ctx, paths, defaults, new(spantest.Spans).Consume)
	same(t, "context", errors.Is(err, context.Canceled), true)
}

func TestAContextThatTheConsumerCancelsIsAnError(t *testing.T) {
	for name, convert := range map[string]func(context.Context, []string, converter.Options, converter.Consumer) (converter.Summary, error){
		"batch": converter.Convert, "live": converter.Follow,
	} {
		ctx, cancel := context.WithCancel(t.Context())
		options := converter.Options{Stdin: strings.NewReader(handler("Get", 1))}
		_, err := convert(ctx, []string{"-"}, options, func(context.Context, ptrace.Traces) error {
			cancel()
			return nil
		})
		same(t, name, errors.Is(err, context.Canceled), true)
	}
}

func TestUnreadableArchivesSayWhatWasRead(t *testing.T) {
	whole := packed(t, "zip", slowLines(t, "k1.23-etcd3.4-zap"))
	const hugeWindow = "\x28\xb5\x2f\xfd\x00\xa0\x09\x00\x00x"                                                                                 // a frame that asks for 1 GiB
	hugeDictionary, err := base64.StdEncoding.DecodeString("/Td6WFoAAATm1rRGAgAhASIAAACCQKzcAQABeAoAAAA3SlHcM6LKsAABGgLcLqV+H7bzfQEAAAAABFla") // 512 MiB
	check(t, err)
	small := packed(t, "xz", "hello\n")
	var encrypted bytes.Buffer
	archive := zip.NewWriter(&encrypted)
	_, err = archive.CreateHeader(&zip.FileHeader{Name: "etcd.log", Flags: 1})
	check(t, errors.Join(err, archive.Close()))
	for content, advice := range map[string]string{
		whole[:len(whole)/2]:           "none of it was read",
		encrypted.String():             "it is encrypted",
		hugeWindow:                     "zstd -d --long",
		string(hugeDictionary):         "over 128 MiB; unpack it first, with xz -d",
		small + string(hugeDictionary): "over 128 MiB; unpack it first, with xz -d",
		small[:len(small)-20]:          "cut short",
	} {
		summary, err := converter.Convert(t.Context(), []string{spantest.Folder(t, "bundle", content)}, defaults, new(spantest.Spans).Consume)
		if err == nil || !strings.Contains(err.Error(), advice) || summary.PassedOver != 0 {
			t.Errorf("error = %v with %d passed over, want %q and none", err, summary.PassedOver, advice)
		}
	}
}
