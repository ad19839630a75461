package spanfile

import (
	"cmp"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
)

// Upgrade gives the spans of the first format the two attributes that all later ones have. It leaves others as they are.
func Upgrade(traces ptrace.Traces) {
	isOld := false
	spantree.Each(traces, func(_ pcommon.Map, span ptrace.Span) {
		isOld = isOld || attr.Str(span.Attributes(), semconv.Activity) == "" && attr.Str(span.Attributes(), semconv.Kind) != ""
	})
	if !isOld {
		return
	}
	for _, root := range spantree.Build(traces) {
		root.EachSelfTime(func(n *spantree.Node, self int64) {
			if n.Activity() != "" {
				return
			}
			n.Attributes().PutStr(semconv.Activity, cmp.Or(activityOf(n, self), semconv.ActivityUnknown))
			if client := kube.ClientName(n.Str(attr.UserAgent), n.Str(attr.UserName), n.Str(attr.ClientAddress)); client != "" {
				n.Attributes().PutStr(semconv.Client, client)
			}
		})
	}
}

func activityOf(n *spantree.Node, self int64) string {
	if step, isStep := n.Step(); isStep {
		return step.Activity.In(n.Root().Str(semconv.K8sResource))
	}
	if n.Kind != semconv.KindRequest || n.IsStorage() {
		return n.Trace().Role.Activity()
	}
	// That format has no spans for a request's layers, so its own time goes to the one that has most of it.
	latency := func(layer string) int64 { return n.Int(attr.Latency(layer)) }
	isMost := func(duration int64) bool { return 2*duration > self }
	switch {
	case isMost(n.Int(semconv.QueueWait)):
		return semconv.ActivityQueue
	case isMost(latency("authentication")):
		return semconv.ActivityAuthentication
	case isMost(latency("authorization")):
		return semconv.ActivityAuthorization
	case len(n.Children) > 0 && !n.Children[0].IsStorage():
		return ""
	case isMost(latency("mutating_webhook") + latency("validating_webhook")):
		return semconv.ActivityWebhook
	case isMost(latency("etcd") - (n.Duration() - self)):
		return semconv.ActivityStorage
	case isMost(max(latency("response_write"), latency("serialize_response_object")) + latency("transform_response_object")):
		return semconv.ActivityResponse
	}
	return ""
}
