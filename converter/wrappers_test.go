package converter_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

func lines(log string) []string { return strings.Split(strings.TrimSuffix(log, "\n"), "\n") }

func eachLine(wrap func(number int, line string) string) func(string) string {
	return func(log string) string {
		var out strings.Builder
		for i, line := range lines(log) {
			out.WriteString(wrap(i+1, line) + "\n")
		}
		return out.String()
	}
}

func prefixed(prefix string) func(string) string {
	return eachLine(func(_ int, line string) string { return prefix + line })
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

func enveloped(format string) func(string) string {
	return eachLine(func(_ int, line string) string { return fmt.Sprintf(format, quoted(line)) })
}

func pieces(line string, size int) (all []string) {
	for piece := range slices.Chunk([]rune(line), size) {
		all = append(all, string(piece))
	}
	if len(all) == 0 {
		return []string{""}
	}
	return all
}

func reversed(log string) string {
	all := lines(log)
	slices.Reverse(all)
	return strings.Join(all, "\n") + "\n"
}

func indented(document string) string {
	var out bytes.Buffer
	if json.Indent(&out, []byte(document), "", "  ") != nil {
		return document
	}
	return out.String()
}

func commas(log string) string { return strings.Join(lines(log), ",") }

// stampedAt is far from the records' times, so that it says nothing about their zone.
const stampedAt = "2026-12-01T00:07:00.123456789Z"

var wrappers = map[string]func(string) string{
	"cri": prefixed(stampedAt + " stderr F "),
	"cri pieces": eachLine(func(_ int, line string) string {
		all := pieces(line, 97)
		last := stampedAt + " stderr F " + all[len(all)-1]
		return strings.TrimPrefix(prefixed(stampedAt+" stderr P ")(strings.Join(all[:len(all)-1], "\n")), stampedAt+" stderr P \n") + stampedAt + " stdout F other\n" + last
	}),
	"docker": eachLine(func(_ int, line string) string {
		return fmt.Sprintf(`{"log":%s,"stream":"stderr","time":%q}`, quoted(line+"\n"), stampedAt)
	}),
	"docker pieces": eachLine(func(_ int, line string) string {
		var out []string
		for _, piece := range pieces(line+"\n", 131) {
			out = append(out, fmt.Sprintf(`{"log":%s,"stream":"stderr","time":%q}`, quoted(piece), stampedAt))
		}
		return strings.Join(out, "\n")
	}),
	"journal":      prefixed("Dec 25 11:43:00 cp-a k3s[77]: "),
	"journal iso":  prefixed("2026-12-01T00:07:00+0100 cp-a k3s[77]: "),
	"journal json": enveloped(`{"__REALTIME_TIMESTAMP":"1796083620000000","_HOSTNAME":"cp-a","MESSAGE":%s,"SYSLOG_IDENTIFIER":"k3s"}`),
	"syslog": func(log string) string {
		return prefixed("Dec 25 11:43:00 cp-a k3s[77]: ")(strings.ReplaceAll(log, "\nTrace[", "#012Trace["))
	},
	"kubectl": prefixed("[pod/cp-a/k3s] " + stampedAt + " "),
	"stern":   prefixed("\x1b[32mk3s-cp-a\x1b[0m \x1b[36mk3s\x1b[0m "),
	"compose": prefixed("server-1  | "),
	"talos":   prefixed("192.0.2.5: "),
	"grep":    eachLine(func(n int, line string) string { return fmt.Sprintf("logs/cp.log:%d:%s", n, line) }),
	"logfmt": eachLine(func(_ int, line string) string {
		return `time="2026-12-25 11:43:00" level=info msg=` + strconv.Quote(line) + " stream=stderr"
	}),
	"csv": eachLine(func(_ int, line string) string {
		return `2026-12-25 11:43:00.000,"` + strings.ReplaceAll(line, `"`, `""`) + `",x`
	}),
	"azure": enveloped(`{"time":"` + stampedAt + `","properties":{"log":%s,"pod":"cp-a"}}`),
	"loki": func(log string) string {
		return `{"data":{"result":[{"stream":{"pod":"cp-a"},"values":[` + commas(enveloped(`["1796083620000000000",%s]`)(reversed(log))) + "]}]}}\n"
	},
	"pretty array": func(log string) string {
		return indented("["+commas(enveloped(`{"textPayload":%s,"resource":{"labels":{"pod_name":"cp-a"}}}`)(reversed(log)))+"]") + "\n"
	},
	"newest first": reversed,
	"crlf":         func(log string) string { return "\ufeff" + strings.ReplaceAll(log, "\n", "\r\n") },
	"utf-16": func(log string) string {
		out := []byte("\xff\xfe")
		for _, unit := range utf16.Encode([]rune(log)) {
			out = append(out, byte(unit), byte(unit>>8))
		}
		return string(out)
	},
	"garbled":       func(log string) string { return strings.ReplaceAll(log, "µs", "Âµs") },
	"quote marks":   prefixed("> "),
	"line numbers":  eachLine(func(n int, line string) string { return fmt.Sprintf("%6d\t%s", n, line) }),
	"foreign lines": eachLine(func(_ int, line string) string { return line + "\n\nsee above" }),
	"one line":      func(log string) string { return strings.Join(strings.Fields(log), " ") },
	"hard wrap":     eachLine(func(_ int, line string) string { return strings.Join(pieces(line, 80), "\n") }),
	"trimmed wrap": eachLine(func(_ int, line string) string {
		return regexp.MustCompile(` +\n`).ReplaceAllString(strings.Join(pieces(line, 120), "\n"), "\n")
	}),
	"pretty records": eachLine(func(_ int, line string) string { return indented(line) }),
	"html":           strings.NewReplacer(`"`, "&quot;", "'", "&#x27;", "<", "&lt;", ">", "&gt;").Replace,
	"table":          eachLine(func(_ int, line string) string { return "| 2026-12-25 11:46:31.688 | " + line + " |" }),
	"columns":        eachLine(func(_ int, line string) string { return "EVENTS\t" + line + "\t1796083620000" }),
	"backticks":      eachLine(func(_ int, line string) string { return "`" + line + "`" }),
	"twice":          func(log string) string { return log + log },
}

// slowLines returns the lines of a recording that describe slow work.
func slowLines(t spantest.Reporter, recording string) string {
	var log string
	for _, path := range spantest.Load(t, spantest.Recording(recording)).Logs {
		log += strings.Join(regexp.MustCompile(`(?m)^.*(race\[|took too long|request stats).*\n`).FindAllString(spantest.Read(t, path), -1), "")
	}
	return log
}

func TestWrappersChangeNothing(t *testing.T) {
	for _, recording := range []string{"k1.29-etcd3.5", "k1.18-etcd3.4"} {
		log := slowLines(t, recording)
		want := spantest.ConvertText(t, defaults, log).Shapes()
		for name, wrap := range wrappers {
			t.Run(recording+"/"+name, func(t *testing.T) {
				got := spantest.ConvertText(t, defaults, wrap(log))
				same(t, "spans", got.Shapes(), want)
				same(t, "skipped", fmt.Sprint(got.Summary.Skipped), "[]")
			})
		}
	}
}

// A log store sorts by the millisecond, and all lines of a block have the same one.
func TestShuffledLinesOfABlockChangeNothing(t *testing.T) {
	log := slowLines(t, "k1.29-etcd3.5")
	random := rand.New(rand.NewPCG(1, 2))
	shuffled := regexp.MustCompile(`(?m)^I.*\n(^Trace.*\n)*`).ReplaceAllStringFunc(log, func(block string) string {
		all := lines(block)
		random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		return strings.Join(all, "\n") + "\n"
	})
	same(t, "spans", spantest.ConvertText(t, defaults, shuffled).Outline(), spantest.ConvertText(t, defaults, log).Outline())
}

func TestWrappersInsideWrappersChangeNothing(t *testing.T) {
	blocks := regexp.MustCompile(`(?m)^[I{].*\n(^Trace.*\n)*`).FindAllString(slowLines(t, "k1.29-etcd3.5"), -1)
	inner := []string{"cri", "journal", "kubectl", "logfmt", "docker", "azure", "garbled", "journal json", "compose"}
	outer := slices.DeleteFunc(slices.Sorted(maps.Keys(wrappers)), func(name string) bool {
		return strings.Contains(name, "wrap") || name == "pretty records" || name == "syslog" || name == "html" // these need a bare line
	})
	seeded(t, func(t *rapid.T) {
		from := rapid.IntRange(0, len(blocks)-8).Draw(t, "from")
		log := strings.Join(blocks[from:from+8], "")
		first, second := rapid.SampledFrom(inner).Draw(t, "inner"), rapid.SampledFrom(outer).Draw(t, "outer")
		got, want := spantest.ConvertText(t, defaults, wrappers[second](wrappers[first](log))).Shapes(), spantest.ConvertText(t, defaults, log).Shapes()
		if !slices.Equal(got, want) {
			t.Fatalf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	})
}

func TestWrappersAndPathsNameTheResource(t *testing.T) {
	log := handler("Get", 1)
	for _, test := range []struct{ file, log, want string }{
		{"a.log", prefixed("[pod/api-1/kube-apiserver] ")(log), "api-1 kube-apiserver  "},
		{"a.log", prefixed("kube-system kube-apiserver-a kube-apiserver ")(log), "kube-apiserver-a kube-apiserver kube-system "},
		{"a.log", wrappers["journal"](log), "   cp-a"},
		{"a.log", "==== START logs for container kube-apiserver of pod ns/api-1 ====\n" + log, "api-1 kube-apiserver ns "},
		{"kind-control-plane/pods/ns_api-1_uid/kube-apiserver/0.log", log, "api-1 kube-apiserver ns kind-control-plane"},
		{"containers/api-1_ns_kube-apiserver-0123456789abcdef.log", log, "api-1 kube-apiserver ns "},
		{"namespaces/ns/pods/api-1/kube-apiserver/kube-apiserver/logs/current.log", log, "api-1 kube-apiserver ns "},
	} {
		root := spantest.ConvertFiles(t, defaults, test.file, test.log).Roots[0]
		var got []string
		for _, key := range []string{attr.Pod, attr.Container, attr.Namespace, attr.Node} {
			got = append(got, attr.Str(root.Resource, key))
		}
		same(t, test.file, strings.Join(got, " "), test.want)
		same(t, "path", root.File(), "logs/"+test.file)
	}
}

func TestEachRecordCanBeFoundByItsLine(t *testing.T) {
	for _, name := range []string{"cri", "cri pieces", "hard wrap", "newest first", "pretty records", "pretty array", "crlf"} {
		log := wrappers[name](spantest.Read(t, spantest.Recording("k1.23-etcd3.4-zap", "etcd.log")) + spantest.Read(t, spantest.Recording("k1.23-etcd3.4-zap", "kube-apiserver.log")))
		all := lines(log)
		for _, n := range spantest.ConvertText(t, defaults, log).All() {
			if at := int(n.Int(semconv.LogLine)) - 1; n.Kind == semconv.KindTrace {
				start := strings.NewReplacer(stampedAt+" stderr P ", "", stampedAt+" stderr F ", "").Replace(strings.Join(all[at:min(at+5, len(all))], ""))
				same(t, name+": "+n.Str(semconv.LogID)+" is at its line", strings.Contains(start, "["+n.Str(semconv.LogID)+"]"), true)
			}
		}
	}
}
