package detect

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	ft "github.com/hindspan/hindspan/internal/diagnosis/facttest"
	"github.com/hindspan/hindspan/semconv"
)

func explain(facts list, readings ...evidence.Signal) string {
	return explainIn(cluster.New("", nil, readings), facts)
}

func explainIn(c *cluster.Cluster, facts list) string {
	for _, f := range facts {
		if c.Survey(f); f.Kind == fact.Traffic {
			c.Traffic.Add(f, 0)
		}
	}
	c.EndSurvey()
	var text strings.Builder
	for _, x := range NewEpisode(facts.Where(fact.Not(fact.Either(fact.Is(fact.Traffic), fact.IsSignal(evidence.Covered, evidence.LeadershipTransferred, evidence.SpaceFreed)))), c).Explain() {
		urgency := [...]string{"by effects", "urgent", "harmless"}[x.Urgency]
		fmt.Fprintf(&text, "%s(%s) %s %s: %s\n", x.Cause, x.Culprit, x.Confidence, urgency, x.Summary)
		fmt.Fprintf(&text, "  %s, is unresolved %t. Next: %s %v\n", x.Title, x.IsUnresolved, x.Advice, x.Evidence)
	}
	return text.String()
}

func listOf(count, size int64) ft.Option {
	return func(f *fact.Fact) { f.List, f.Read, f.Unpaginated, f.Count, f.Size = true, true, true, count, size }
}

func spending(kind fact.Spent, seconds float64) ft.Option {
	return func(f *fact.Fact) {
		f.Time[f.Time.Most()] -= ft.Nanos(seconds)
		f.Time[kind] += ft.Nanos(seconds)
	}
}

func lone(f *fact.Fact) { f.Voters = 1 }

func lostPeer(seconds float64) list {
	return ft.Many(seconds+1, func(n float64) *fact.Fact { return ft.Line(attr.Etcd, evidence.PeerLost, n, ft.About("b1")) })
}

// releasedTogether returns requests that began apart, and ended each a step after the last.
func releasedTogether(count, step float64, options ...ft.Option) list {
	return ft.Many(count, func(n float64) *fact.Fact {
		f := ft.Request(fact.OnOther, n/4, 3+n*step, options...)
		f.Object = fmt.Sprint(n)
		return f
	})
}

func TestSharedThresholds(t *testing.T) {
	ft.Check(t, func(facts list) string { return explain(facts) }, map[string]ft.Threshold{
		"repeatedFailures": {Without: 2, With: 3, Shown: "kms() high urgent", Facts: func(x float64) list {
			return ft.Many(x, func(n float64) *fact.Fact { return ft.Line(attr.APIServer, evidence.KMSFailed, n) })
		}},
		"ManyRefusals": {Without: 9, With: 10, Shown: "queueing(app)", Facts: func(x float64) list { return list{ft.Refusal(429, 0, int64(x))} }},
		"persistent":   {Without: 29, With: 30, Shown: "etcd-unavailable", Facts: lostPeer},
		"TooSlow": {Without: 0.9, With: 1, Shown: "etcd-maintenance", Facts: func(x float64) list {
			return list{ft.Stall(semconv.StallDefragmentation, 0, x)}
		}},
		"crowd": {Without: 4, With: 5, Shown: "queueing(app)", Facts: func(x float64) list {
			return ft.Many(x, func(n float64) *fact.Fact { return ft.Request(fact.OnQueue, n/10, 2+n) })
		}},
		"leastFlood": {Without: 40, With: 60, Shown: "etcd-overloaded(app)", Facts: func(x float64) list {
			return list{ft.Traffic("other", -60, 0, 1), ft.Traffic("app", 0, 10, x), ft.Call(0, 9.5)}
		}},
		"noQuorum": {Without: 2.9, With: 3, Shown: "etcd-unavailable", Facts: func(x float64) list {
			return list{ft.Stall(semconv.StallNoLeader, 0, x), ft.Covered(attr.Etcd, 0, 100)}
		}},
		"instant": {Without: 0.016, With: 0.014, Shown: "Something froze", Facts: func(x float64) list { return releasedTogether(3, x) }},
		"fewestUnrelatedLists": {Without: 2, With: 3, Shown: "Something froze", Facts: func(x float64) list {
			other := releasedTogether(2, 0)
			for _, f := range other {
				f.End, f.Released = ft.At(4), ft.At(4)
			}
			return append(releasedTogether(x, 0, listOf(0, 0), func(f *fact.Fact) { f.Client = "" }), other...)
		}},
		"cacheWait": {Without: 2.9, With: 3.05, Shown: "watch-cache", Facts: func(x float64) list {
			return list{ft.Request(fact.OnOther, 0, x, func(f *fact.Fact) { f.Read, f.Failed, f.Status = true, true, 504 })}
		}},
		"manyObjects": {Without: 999, With: 1000, Shown: "Large lists", Facts: func(x float64) list {
			return list{ft.Request(fact.OnListing, 0, 2, listOf(int64(x), 1))}
		}},
		"manyBytes": {Without: 4.9, With: 5, Shown: "Large lists", Facts: func(x float64) list {
			return list{ft.Request(fact.OnListing, 0, 2, listOf(1, int64(x*(1<<20))))}
		}},
		"someObjects": {Without: 99, With: 100, Shown: "Large lists", Facts: func(x float64) list {
			return list{ft.Request(fact.OnListing, 0, 2, listOf(int64(x), 0), spending(fact.OnResponse, 0.5))}
		}},
		"slowToSend": {Without: 0.24, With: 0.25, Shown: "Large lists", Facts: func(x float64) list {
			return list{ft.Request(fact.OnListing, 0, 2, listOf(500, 0), spending(fact.OnResponse, x))}
		}},
		"fewCallsPerWait": {Without: 22, With: 18, Shown: "etcd-consensus", Facts: func(x float64) list {
			return append(ft.Many(x, func(n float64) *fact.Fact { return ft.Request(fact.OnStorage, n/5, 1+n/5) }), ft.Call(0, 0.6), ft.Call(4.3, 4.4))
		}},
		"the share of local time": {Without: 0.45, With: 0.55, Shown: "etcd-disk", Facts: func(x float64) list {
			return list{ft.Call(0, 2, spending(fact.OnBackend, x))}
		}},
	})
}

func TestThresholdsOfSingleCauses(t *testing.T) {
	othersWaiting := func(seconds float64) *fact.Fact { return ft.Request(fact.OnAuthorization, 0, seconds) }
	ft.Check(t, func(facts list) string { return explain(facts) }, map[string]ft.Threshold{
		"shareOfLarge": {Without: 2.8, With: 3.2, Shown: "Large lists", Facts: func(x float64) list {
			return list{ft.Request(fact.OnListing, 0, x, listOf(5000, 0)), othersWaiting(10 - x)}
		}},
		"shareOfStorm": {Without: 7.5, With: 6, Shown: "Many lists", Facts: func(x float64) list {
			return append(ft.Many(5, func(n float64) *fact.Fact { return ft.Request(fact.OnListing, n/10, 2+n/10, listOf(0, 0)) }), othersWaiting(x))
		}},
		"fewestRepeats": {Without: 2, With: 3, Shown: "Unpaginated lists", Facts: func(x float64) list {
			return ft.Many(x, func(n float64) *fact.Fact { return ft.Request(fact.OnStorage, 2*n, 2*n+1, listOf(0, 0)) })
		}},
		"often": {Without: 2, With: 3, Shown: "etcd-maintenance(compaction on cp0) high", Facts: func(x float64) list {
			return append(ft.Many(x, func(n float64) *fact.Fact { return ft.Stall(semconv.StallCompaction, 300*n, 300*n+2) }), ft.Call(0, 2))
		}},
		"slowCompute": {Without: 0.045, With: 0.055, Shown: "host-starved", Facts: func(x float64) list {
			return list{ft.Call(0, 0.2, spending(fact.OnCompute, x))}
		}},
		"the share of computing": {Without: 0.18, With: 0.22, Shown: "host-starved", Facts: func(x float64) list {
			return list{ft.Call(0, 1, spending(fact.OnCompute, x))}
		}},
		"largeObject": {Without: 1, With: 0.9, Shown: "host-starved", Facts: func(x float64) list {
			return list{ft.Request(fact.OnCompute, 0, 1, func(f *fact.Fact) { f.Size = int64(x * (1 << 20)) })}
		}},
		"fewestFrozen": {Without: 2, With: 3, Shown: "Something froze", Facts: func(x float64) list { return releasedTogether(x, 0) }},
		"longThrottling": {Without: 5, With: 4.9, Shown: "harmless", Facts: func(x float64) list {
			return list{ft.Line("kube-scheduler", evidence.Throttled, 0, ft.Until(x))}
		}},
		"longElection": {Without: 9.9, With: 10, Shown: "etcd-unavailable", Facts: func(x float64) list { return list{ft.Stall(semconv.StallElection, 0, x)} }},
		"leaseDeadline": {Without: 9.9, With: 10, Shown: "urgent", Facts: func(x float64) list {
			return ft.Many(3, func(n float64) *fact.Fact { return ft.Line("kubelet", evidence.APIUnreachable, n*x/2) })
		}},
		"a lone member's slow commit": {Without: 0.9, With: 1, Shown: "etcd-disk(cp0) medium", Facts: func(x float64) list { return list{ft.Call(0, x, lone)} }},
		"usualSilence": {Without: 310, With: 290, Shown: "apiserver-etcd-path(api0) medium", Facts: func(x float64) list {
			elsewhere := ft.Traffic("other", 0, 5, 10)
			elsewhere.Instance = "api1"
			slow := ft.Many(5, func(n float64) *fact.Fact {
				return ft.Request(fact.OnOther, n, n+0.9, func(f *fact.Fact) { f.Instance = "api0" })
			})
			return append(slow, elsewhere, ft.Line(attr.Etcd, evidence.Covered, -1000, ft.Until(-x)))
		}},
	})
}

func slowMetric(service string, metric evidence.Metric, seconds float64) evidence.Signal {
	reading := evidence.Reading{Metric: metric, Count: 100, Slow: 5, Bound: time.Second, SlowTime: time.Duration(ft.Nanos(seconds))}
	return evidence.Signal{Source: evidence.Source{Service: service}, Reading: reading}
}

func TestThresholdsOfDumps(t *testing.T) {
	dumps := []evidence.Signal{slowMetric(attr.Etcd, evidence.MetricSyncTime, 10), slowMetric(attr.APIServer, evidence.MetricKMSTime, 10)}
	unaccounted := func(count, each float64) list {
		return ft.Many(count, func(n float64) *fact.Fact { return ft.Request(fact.OnOther, n, n+each) })
	}
	ft.Check(t, func(facts list) string { return explain(facts, dumps...) }, map[string]ft.Threshold{
		"fewestRequests":           {Without: 2, With: 3, Shown: "kms", Facts: func(x float64) list { return unaccounted(x, 1) }},
		"the time a metric holds":  {Without: 5.1, With: 4.9, Shown: "kms", Facts: func(x float64) list { return unaccounted(4, x) }},
		"the share of a slow disk": {Without: 41, With: 39, Shown: "etcd-disk", Facts: func(x float64) list { return list{ft.Call(0, x)} }},
	})
}
