package converter_test

import (
	"fmt"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

// latencies words audit annotations from pairs such as "etcd=1s".
func latencies(pairs string) (annotations []string) {
	for pair := range strings.FieldsSeq(pairs) {
		layer, length, _ := strings.Cut(pair, "=")
		annotations = append(annotations, "apiserver.latency.k8s.io/"+layer, length)
	}
	return annotations
}

func audited(t *testing.T, r logtest.Request, status int, pairs string) *spantest.Spans {
	t.Helper()
	var log logtest.Log
	log.Audit(r, status, latencies(pairs)...)
	return spantest.ConvertText(t, defaults, log.String())
}

func TestLayersFollowTheOrderOfTheWork(t *testing.T) {
	spans := audited(t, logtest.Request{Name: "Create", URL: podURL, Agent: "operator/v1", End: 10}, 201,
		"total=10s response-write=500ms serialize-response-object=900ms etcd=1s validating-webhook=2s mutating-webhook=1s "+
			"authorization=300ms authentication=200ms apf-queue-wait=1s decode-response-object=600ms")
	outline(t, spans, `
Create pods 0-10000
  authentication 0-200
  queue 200-1200
  authorization 1200-1500
  mutating webhooks 1500-2500
  validating webhooks 2500-4500
  storage 4500-5500
  decoding 8499-9099
  encoding 9099-9499
  writing 9500-10000
`)
	var activities []string
	for _, layer := range spans.Roots[0].Children {
		same(t, layer.Name()+" is an estimated layer", layer.Kind == semconv.KindLayer && layer.Bool(semconv.Estimated), true)
		activities = append(activities, layer.Str(semconv.Activity))
	}
	same(t, "activities", strings.Join(activities, " "), "authentication queue authorization webhook webhook storage compute response response")
	same(t, "the time that no layer claims", spans.Roots[0].Str(semconv.Activity), semconv.ActivityUnknown)
	same(t, "client", spans.Roots[0].Str(semconv.Client), "operator")
}

func TestLayersTooShortToSeeAreLeftOut(t *testing.T) {
	spans := audited(t, logtest.Request{Name: "Get", URL: podURL, End: 2}, 200, "total=2s etcd=1.9s authentication=3ms serialize-response-object=40µs")
	outline(t, spans, "Get pods 0-2000\n  storage 0-1900\n")
}

func TestLayersThatClaimTooMuchAreCutToTheRequest(t *testing.T) {
	spans := audited(t, logtest.Request{Name: "Create", URL: podURL, End: 2}, 201, "total=2s validating-webhook=5s")
	outline(t, spans, "Create pods 0-2000\n  validating webhooks 0-2000\n")
	same(t, "the logged length", spans.One(t, "validating webhooks").Int(semconv.LoggedDuration), 5000*ms)
}

func TestALayerDoesNotRepeatABlockOrAJoinedCall(t *testing.T) {
	var api, etcd logtest.Log
	const url = "/api/v1/namespaces/shop/configmaps/"
	id := api.Get("blocked", 0.5, 2)
	api.Audit(logtest.Request{Name: "Get", URL: url + "blocked", AuditID: id, End: 2.001}, 200, latencies("total=2s apf-queue-wait=499ms etcd=1.5s")...)
	api.Audit(logtest.Request{Name: "Get", URL: url + "joined", Start: 10, End: 12}, 200, latencies("total=2s etcd=1.999s")...)
	etcd.Range("/registry/configmaps/shop/joined", "", 10.001, 11.999)
	outline(t, join(t, &api, &etcd), `
Get configmaps 0-2001
  queue 0-499
  Get handler 500-2000
    About to write a response 500-2000
Get configmaps 0-2000
  storage 1-1999
    range configmaps 1-1999
      agreement among raft nodes before linearized reading 1-1998
`)
}

func TestAForwardedRequestSaysSo(t *testing.T) {
	metrics := logtest.Request{Name: "List", URL: "/apis/metrics.k8s.io/v1beta1/pods", End: 3}
	spans := audited(t, metrics, 200, "total=3s")
	same(t, "activity", spans.Roots[0].Children[0].Str(semconv.Activity), semconv.ActivityAggregatedAPI)
	same(t, "length", spans.Roots[0].Children[0].Duration(), 3000*ms)

	custom := logtest.Request{Name: "List", URL: "/apis/weave.example.org/v1/spindles", End: 3}
	outline(t, audited(t, custom, 200, "total=3s serialize-response-object=1ms"), "List spindles 0-3000\n")
	outline(t, audited(t, metrics, 429, "total=3s apf-queue-wait=1s"), "List pods 0-3000\n  queue 0-1000\n")
}

func TestTheSpanAboveACallIsAClientThatNamesItsPeer(t *testing.T) {
	peers := map[string]int{}
	for _, path := range []string{spantest.Recording("k1.29-etcd3.5"), spantest.Incident("k1.30-kine")} {
		for _, n := range spantest.Convert(t, defaults, path).All() {
			same(t, n.Name()+" has an activity", n.Str(semconv.Activity) != "", true)
			if n.Parent != nil && n.Service != n.Parent.Service {
				same(t, "above "+n.Name(), fmt.Sprint(n.Parent.Span.Kind(), " ", n.Parent.Str(attr.PeerService)), "Client "+n.Service)
				peers[n.Service]++
			}
			if n.Kind == semconv.KindNested && n.Str(semconv.WebhookName) != "" {
				same(t, n.Name(), fmt.Sprint(n.Span.Kind(), " ", n.Str(attr.PeerService)), "Client "+n.Str(semconv.WebhookName))
				peers["webhook"]++
			}
		}
	}
	same(t, "kinds of peer", len(peers), 3)
}

func TestOnlyAServersOwnFailureIsAnError(t *testing.T) {
	for status, want := range map[int]ptrace.StatusCode{404: ptrace.StatusCodeUnset, 429: ptrace.StatusCodeUnset, 504: ptrace.StatusCodeError} {
		spans := audited(t, logtest.Request{Name: "Get", URL: podURL, End: 1}, status, "")
		request := spans.Roots[0]
		same(t, "status", request.Status().Code().String(), want.String())
		same(t, "error.type", request.Str(attr.ErrorType), map[int]string{504: "504"}[status])
		same(t, "url.scheme", request.Str(attr.URLScheme), "https")

		scope := spans.Messages[0].ResourceSpans().At(0).ScopeSpans().At(0)
		same(t, "the scope has a version and a schema", scope.Scope().Version() != "" && scope.SchemaUrl() != "", true)
	}
}

func TestAConversionGoesUnderTheRequestThatWaited(t *testing.T) {
	var log logtest.Log
	log.Audit(logtest.Request{Name: "List", URL: "/apis/weave.example.org/v1/spindles", End: 2.01}, 200, latencies("total=2s serialize-response-object=1ms")...)
	log.Audit(logtest.Request{Name: "List", URL: "/api/v1/pods", End: 2.01}, 200)
	log.Block("Call conversion webhook", "custom-resource-definition:spindles.weave.example.org,desired-api-version:weave.example.org/v1,object-count:1,UID:1", 0.005, 2.005)
	call := spantest.ConvertText(t, defaults, log.String()).One(t, "Call conversion webhook spindles.weave.example.org")
	same(t, "parent", call.Parent.Name(), "List spindles")
}

func TestAKMSCallGoesUnderTheRequestThatWaited(t *testing.T) {
	var log logtest.Log
	log.Handler(logtest.Request{Name: "Get", URL: "/api/v1/namespaces/shop/secrets/a", End: 2.01})
	log.Block("TransformFromStorage with envelopeTransformer", "transformer.provider.name:cellar", 0.005, 2.005)
	call := spantest.ConvertText(t, defaults, log.String()).One(t, "TransformFromStorage with envelopeTransformer cellar")
	same(t, "parent", call.Parent.Name(), "Get secrets")
	same(t, "provider", call.Str(semconv.KMSProvider), "cellar")
	same(t, "activity", call.Str(semconv.Activity), semconv.ActivityKMS)
}

func TestANestedTraceThatOutlastsItsBlockIsFitted(t *testing.T) {
	var log logtest.Log
	log.Handler(logtest.Request{Name: "Update", URL: podURL, End: 1},
		logtest.Nested("GuaranteedUpdate etcd3", "key:/pods/shop/web", 0.01, 1.3), " "+logtest.Step("Txn call completed", "", 0.02, 0.99)+"]")
	spans := spantest.ConvertText(t, defaults, log.String())
	update := spans.One(t, "GuaranteedUpdate etcd3")
	same(t, "the logged length", update.Int(semconv.LoggedDuration), 1290*ms)
	same(t, "estimated", update.Bool(semconv.Estimated), true)
	same(t, "incomplete", spans.Roots[0].Bool(semconv.Incomplete), false)
}
