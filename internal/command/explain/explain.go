// Package explain puts the diagnosis on the spans, and makes a trace of each incident.
package explain

import (
	"context"
	"errors"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/command/spool"
	"github.com/hindspan/hindspan/semconv"
)

// Explainer holds all spans back, on disk, until the diagnosis is known.
type Explainer struct {
	*diagnosis.Analyzer
	spool spool.Spool
}

// New returns an Explainer, which must be closed.
func New(options diagnosis.Options) *Explainer { return &Explainer{Analyzer: diagnosis.New(options)} }

// AddTraces takes whole traces.
func (e *Explainer) AddTraces(ctx context.Context, traces ptrace.Traces) error {
	forgetEarlierDiagnosis(traces)
	return errors.Join(e.Analyzer.AddTraces(ctx, traces), e.spool.Add(ctx, traces))
}

// forgetEarlierDiagnosis serves a file that has been explained before, perhaps from less evidence.
func forgetEarlierDiagnosis(traces ptrace.Traces) {
	for _, resource := range traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			scope.Spans().RemoveIf(func(span ptrace.Span) bool {
				for _, key := range [...]string{semconv.Cause, semconv.Culprit, semconv.Incident} {
					span.Attributes().Remove(key)
				}
				return spantree.IsOfIncidentTrace(span)
			})
		}
	}
}

// Finish passes on the spans with their diagnosis, and each incident's trace after the last of its parts.
func (e *Explainer) Finish(ctx context.Context, summary converter.Summary, send converter.Consumer) (*diagnosis.Report, error) {
	report, err := e.Report(summary)
	if err != nil {
		return nil, err
	}
	incidents := newIncidents(report)
	err = e.spool.Replay(func(traces ptrace.Traces) error {
		for _, root := range spantree.Build(traces) {
			root.Walk(nameForItsWork)
			incidents.add(root)
		}
		if err := send(ctx, traces); err != nil {
			return err
		}
		return incidents.sendComplete(ctx, send)
	})
	if err == nil {
		err = incidents.sendRest(ctx, send)
	}
	return report, err
}

// nameForItsWork renames a step or a layer, because a flame graph shows nothing but names.
func nameForItsWork(n *spantree.Node) {
	var name string
	switch layer := kube.LayerNamed(n.LoggedName()); {
	case n.Kind == semconv.KindStep:
		name = n.Meaning()
	case n.Kind != semconv.KindLayer || layer == nil || layer == kube.ForwardedLayer: // whose name has its group
	case layer.Activity == semconv.ActivityWebhook:
		name = "waiting for " + layer.Name
	default:
		name, _, _ = strings.Cut(layer.Meaning, ",")
	}
	if name != "" {
		n.Attributes().PutStr(semconv.LoggedName, n.LoggedName())
		n.SetName(name)
	}
}
