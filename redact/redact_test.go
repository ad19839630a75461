package redact_test

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/redact"
	"github.com/hindspan/hindspan/semconv"
)

func TestNoNameSurvivesRedaction(t *testing.T) {
	names := regexp.MustCompile(`shop|depot|bulk|kube-system|cfg-\d|web[-.]\w|node-\d\b|cp-?[0-2ab]\b|admin"|ingress-leader|-lock|-key|till|widget-operator|backup-agent|` +
		`example\.com|127\.0\.0\.1|192\.0\.2|2001:db8|inventory|orders/|prod-eu|k1\.\d\d-|sidecar|testdata`)
	for _, path := range slices.Concat(spantest.Recordings(), spantest.Cases()) {
		spans, redactor := spantest.Convert(t, converter.Options{Cluster: "prod-eu"}, path), redact.New()
		text := func(s *spantest.Spans) []byte {
			all := fmt.Append(nil, spans.Summary)
			for _, message := range s.Messages {
				encoded, _ := (&ptrace.JSONMarshaler{}).MarshalTraces(message)
				all = append(all, encoded...)
			}
			// Each distinct string once, since the expression is slow.
			pieces := bytes.SplitAfter(all, []byte(`"`))
			slices.SortFunc(pieces, bytes.Compare)
			return bytes.Join(slices.CompactFunc(pieces, bytes.Equal), []byte("\n"))
		}
		if len(spans.Roots) > 0 && !names.Match(text(spans)) {
			t.Fatalf("%s has no name to lose", path)
		}
		redactor.Summary(&spans.Summary)
		redacted := text(spans.Changed(t, redactor.Traces))
		if at := names.FindIndex(redacted); at != nil {
			t.Errorf("%s: a name survives in %s", path, redacted[max(at[0]-80, 0):at[1]])
		}
	}
}

func TestStandInsAreConsistentWithinARunOnly(t *testing.T) {
	var log logtest.Log
	log.Get("secret", 0, 1)
	log.Range("/registry/configmaps/shop/secret", "", 0.001, 0.999)
	spans := spantest.ConvertText(t, converter.Options{}, log.String())
	first, second := spans.Changed(t, redact.New().Traces), spans.Changed(t, redact.New().Traces)
	request, read := first.One(t, "Get configmaps"), first.One(t, "range configmaps")
	name := request.Str(semconv.K8sName)
	if !strings.HasSuffix(request.Str(attr.URLPath), "/configmaps/"+name) || !strings.HasSuffix(read.Str(semconv.EtcdKey), "/"+name) {
		t.Errorf("%s is not the stand-in in %s and %s", name, request.Str(attr.URLPath), read.Str(semconv.EtcdKey))
	}
	if second.One(t, "Get configmaps").Str(semconv.K8sName) == name {
		t.Error("two runs share a key")
	}
}

func TestAStandInSaysWhatItStandsFor(t *testing.T) {
	var api, etcd logtest.Log
	api.Get("settings", 0, 1)
	etcd.StartUp(-60, 0, 1)
	etcd.Range("/registry/configmaps/shop/settings", "", 0.001, 0.999)
	spans := spantest.ConvertFiles(t, converter.Options{}, "api.log", api.String(), "etcd.log", etcd.String()).Changed(t, redact.New().Traces)
	request, read := spans.One(t, "Get configmaps"), spans.One(t, "range configmaps")
	got := fmt.Sprint(request.Client(), " ", attr.Str(read.Resource, attr.ServiceInstance), " ", request.Object())
	want := `^client-[0-9a-f]{4,} member-[0-9a-f]{4,} /api/v1/namespaces/namespace-[0-9a-f]{4,}/configmaps/object-[0-9a-f]{4,}$`
	if !regexp.MustCompile(want).MatchString(got) {
		t.Errorf("got %s", got)
	}
}

func TestDifferentNamesNeverShareAStandIn(t *testing.T) {
	const names = 5000 // enough for short digits to collide
	var summary converter.Summary
	for i := range names {
		summary.Notices = append(summary.Notices, converter.Notice{File: fmt.Sprint("log", i)})
	}
	redact.New().Summary(&summary)
	distinct := map[string]bool{}
	for _, notice := range summary.Notices {
		distinct[notice.File] = true
	}
	if len(distinct) != names {
		t.Errorf("%d names have %d stand-ins", names, len(distinct))
	}
}
