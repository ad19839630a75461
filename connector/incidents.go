package hindspanconnector

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/tap"
	"github.com/hindspan/hindspan/internal/base/terminal"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/live"
)

// Clusters and culprits are named by the logs, so there could be any number, and each new one would be a new series for good.
const (
	mostClusters, mostCulpritsInCluster, mostCulprits = 500, 20, 1000
	// longestLabel is in bytes. It is the longest name of a webhook or a pod.
	longestLabel = 253
	other        = "other"
)

// series is the labels of one. Those that it lacks are empty.
type series struct{ cluster, cause, culprit, severity, next, log, source string }

// tallies holds what the metrics about clusters count.
type tallies struct {
	incidents values
	slowTime  values
	silences
	// culprits holds, by cluster, the names that are in use as labels.
	culprits    map[string]map[string]bool
	allCulprits int
}

func newTallies() tallies {
	return tallies{
		incidents: values{}, slowTime: values{}, culprits: map[string]map[string]bool{},
		silences: silences{map[string]time.Time{}, map[string]map[string]time.Time{}},
	}
}

func clip(label string) string { return words.Clip(label, longestLabel) }

func (t *tallies) clusterLabel(name string) string {
	if name = clip(name); t.culprits[name] == nil && len(t.culprits) >= mostClusters {
		name = other
	}
	if t.culprits[name] == nil {
		t.culprits[name] = map[string]bool{}
	}
	return name
}

func (t *tallies) seriesOf(i *live.Incident) series {
	s := series{cluster: t.clusterLabel(i.Cluster), cause: string(i.Cause), culprit: clip(i.Culprit)}
	switch known := t.culprits[s.cluster]; {
	case s.culprit == "" || known[s.culprit]:
	case len(known) < mostCulpritsInCluster && t.allCulprits < mostCulprits:
		known[s.culprit] = true
		t.allCulprits++
	default:
		s.culprit = other
	}
	return s
}

func (t *tallies) addSlowTime(cluster string, cause diagnosis.Cause, slowTime time.Duration) {
	t.slowTime[series{cluster: t.clusterLabel(cluster), cause: string(cause)}] += slowTime.Seconds()
}

func (t *tallies) noteLogs(all map[string][]tap.Log, now time.Time, behind time.Duration) {
	t.forgetOld(now)
	for cluster, logs := range all {
		if label := t.clusterLabel(cluster); label != other {
			t.note(label, logs, now, behind)
		}
	}
}

// announce writes a record to the Collector's own log.
func (c *logsToTraces) announce(e live.Event) {
	if e.IsFirst {
		c.tallies.incidents[c.tallies.seriesOf(&e.Incident)]++
	}
	level := zapcore.WarnLevel
	if e.Kind == live.Ended || e.Kind == live.Withdrawn {
		level = zapcore.InfoLevel
	}
	c.logger.Log(level, terminal.Safe(e.String()), zap.String("event", string(e.Kind)), zap.String("incident", e.ID),
		zap.String("cluster", e.Cluster), zap.String("cause", string(e.Cause)), zap.String("culprit", e.Culprit), zap.String("severity", e.Severity()))
}

// active counts the active incidents. Those with the same cause and culprit have one series, with the first one's next step and the worst one's severity.
func (c *logsToTraces) active() values {
	counts, first := values{}, map[series]*live.Incident{}
	if c.diagnosis == nil {
		return counts
	}
	all := c.diagnosis.Active()
	slices.SortStableFunc(all, func(a, b live.Incident) int { return strings.Compare(a.Severity(), b.Severity()) }) // critical comes before warning
	for _, i := range all {
		s := c.tallies.seriesOf(&i)
		first[s] = cmp.Or(first[s], &i)
		s.next, s.severity = first[s].Next, first[s].Severity()
		counts[s]++
	}
	return counts
}

func (s series) labels() metric.ObserveOption {
	var labels []attribute.KeyValue
	for _, label := range [...][2]string{{"cluster", s.cluster}, {"cause", s.cause}, {"culprit", s.culprit}, {"next", s.next},
		{"severity", s.severity}, {"log", s.log}, {"source", s.source}} {
		if label[1] != "" {
			labels = append(labels, attribute.String(label[0], label[1]))
		}
	}
	return metric.WithAttributes(labels...)
}
