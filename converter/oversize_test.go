package converter_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// podList is a list of about the given size in which some pods quote log lines, as termination messages do.
func podList(size int) string {
	var log logtest.Log
	log.Range("/registry/quoted/a", "", -9000, -8970)
	log.Get("quoted", -9000, -8970)
	plain := `{"metadata":{"name":"p","annotations":{"a":"}]` + strings.Repeat("x", 5000) + `\\"}}},`
	quoting := `{"metadata":{"name":"q"},"status":{"containerStatuses":[{"lastState":{"terminated":{"message":` + quoted(log.String()) + `}}}]}}`
	group := strings.Repeat(plain, 20) + quoting
	return `{"kind":"PodList","apiVersion":"v1","metadata":{},"items":[` + strings.Repeat(group+",", size/len(group)) + group + `]}`
}

// auditedList is a list of 3 s, audited with its response.
func auditedList(response string) string {
	var log logtest.Log
	log.Audit(logtest.Request{Name: "List", URL: "/api/v1/pods", End: 3}, 200)
	return strings.Replace(log.String(), `"requestReceivedTimestamp"`, `"responseObject":`+response+`,"requestReceivedTimestamp"`, 1)
}

func goodRecord() string { return goodRecordAt(5) }

func goodRecordAt(start float64) string {
	log := logtest.Log{Serial: 50}
	log.Block("Get", "url:/api/v1/nodes/n", start, start+1)
	return log.String()
}

func inPieces(line string, size int, wrap func(piece string, last bool) string) string {
	var out strings.Builder
	all := pieces(strings.TrimSuffix(line, "\n"), size)
	for i, piece := range all {
		out.WriteString(wrap(piece, i == len(all)-1) + "\n")
	}
	return out.String()
}

func TestAnAuditEventOfAnySizeIsReadAndItsBodyIsNot(t *testing.T) {
	huge, small := auditedList(podList(9<<20)), auditedList(podList(200<<10))
	for name, log := range map[string]string{
		"one line":        huge,
		"behind a prefix": "2026-06-04T10:00:03Z " + huge,
		"in an envelope":  `{"message":` + quoted(huge) + "}\n",
		"in a batch":      `{"kind":"EventList","apiVersion":"audit.k8s.io/v1","items":[` + strings.TrimSpace(huge) + "]}\n",
		"pretty-printed":  indented(huge) + "\n",
		"nested deeply":   auditedList(`{"a":` + strings.Repeat(`{"a":`, 80) + podList(0) + strings.Repeat("}", 81)),
		"cut by the runtime": inPieces(huge, 16<<10, func(piece string, last bool) string {
			if last {
				return "2026-06-04T10:00:03Z stdout F " + piece
			}
			return "2026-06-04T10:00:03Z stdout P " + piece
		}),
		"cut by Docker": inPieces(huge, 16<<10, func(piece string, last bool) string {
			if last {
				piece += "\n"
			}
			return `{"log":` + quoted(piece) + `,"stream":"stdout","time":"2026-06-04T10:00:03Z"}`
		}),
		"cut by a shipper": inPieces(small, 50_001, func(piece string, _ bool) string { return piece }),
	} {
		t.Run(name, func(t *testing.T) {
			spans := spantest.ConvertText(t, defaults, log+goodRecord())
			outline(t, spans, "List pods 0-3000\nGet nodes 0-1000\n")
			same(t, "skipped", fmt.Sprint(spans.Summary.Skipped), "[]")
		})
	}
}

func TestAPieceOfDockersMayBeginLikeARecord(t *testing.T) {
	const full = 16 << 10
	event := auditedList(podList(100 << 10))
	// Padding moves an item of the list to the start of the second piece, and another to that of the third.
	item := strings.LastIndex(event[:full], `{"metadata"`)
	event = strings.Replace(event, "xxx", strings.Repeat("x", 3+full-item), 1)
	item = strings.LastIndex(event[:2*full], `{"metadata"`)
	event = event[:full] + strings.Replace(event[full:], "xxx", strings.Repeat("x", 3+2*full-item), 1)
	log := inPieces(event, full, func(piece string, last bool) string {
		if last {
			piece += "\n"
		}
		return `{"log":` + quoted(piece) + `,"stream":"stdout","time":"2026-06-04T10:00:03Z"}`
	})
	same(t, "pieces that begin with an object", strings.Count(log, `{"log":"{\"metadata`), 2)
	outline(t, spantest.ConvertText(t, defaults, log), "List pods 0-3000\n")
}

func TestNoPieceOfARefusedRecordIsRead(t *testing.T) {
	event := auditedList(podList(300 << 10))
	var oversized logtest.Log
	oversized.Zap(0, "apply request took too long", "took", "1s", "request", podList(9<<20))
	for name, test := range map[string]struct{ log, code string }{
		"an event without its end":       {event[:len(event)/2] + "\n", "cut"},
		"an event without its beginning": {event[len(event)/3:], "cut"},
		"an event that is broken":        {strings.Replace(event, `"verb":`, `"verb"?`, 1), "cut"},
		"an oversized field":             {strings.Replace(auditedList("{}"), `"user":`, `"extra":`+podList(9<<20)+`,"user":`, 1), "too-long"},
		"an oversized line of etcd's":    {oversized.String(), "too-long"},
	} {
		t.Run(name, func(t *testing.T) {
			spans := spantest.ConvertText(t, defaults, test.log+goodRecord())
			outline(t, spans, "Get nodes 0-1000\n")
			skipped := spans.Summary.Skipped
			if len(skipped) != 1 || skipped[0].Code != test.code || skipped[0].Count != 1 || skipped[0].First[0].Line != 1 {
				t.Errorf("skipped %+v, want one %s on line 1", skipped, test.code)
			}
			same(t, "the good record's line", spans.Roots[0].Int("hindspan.log.line"), 2)
		})
	}
}

func TestManifestsAreNeitherRecordsNorProblems(t *testing.T) {
	var list struct{ Items []json.RawMessage }
	check(t, json.Unmarshal([]byte(podList(0)), &list))
	deep := strings.Repeat(`{"settings":`, 20) + `"a string that is long enough to be a log line"` + strings.Repeat("}", 20)
	for name, manifest := range map[string]string{
		"a list":                    podList(0),
		"a huge list":               podList(9 << 20),
		"a pretty list":             indented(podList(0)),
		"pretty events":             indented(`{"kind":"EventList","apiVersion":"v1","metadata":{},"items":[{"metadata":{},"message":` + quoted(goodRecordAt(-9000)) + `}]}`),
		"a pretty, huge config map": indented(`{"apiVersion":"v1","data":{` + strings.Repeat(`"a":"`+strings.Repeat("x", 5000)+`",`, 1000) + `"log":` + quoted(goodRecordAt(-9000)) + `}}`),
		"one item":                  string(list.Items[len(list.Items)-1]),
		"other JSON, deep":          deep,
		"other JSON, in text":       `{"config":` + quoted(deep) + "}",
	} {
		t.Run(name, func(t *testing.T) {
			spans := spantest.ConvertText(t, converter.Options{}, manifest+"\n"+goodRecord())
			outline(t, spans, "Get nodes 0-1000\n")
			same(t, "skipped", fmt.Sprint(spans.Summary.Skipped), "[]")
		})
	}
}
