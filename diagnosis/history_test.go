package diagnosis_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// scrapes is an hour of history around the scene's second 0, with scrapes 30 s apart as kube-prometheus has them.
type scrapes struct {
	strings.Builder
	// labels go on every series, and skips leaves scrapes out.
	labels string
	skips  func(at float64) bool
}

// level gives a metric's value at a second of the scene.
type level func(at float64) float64

func steady(value float64) level { return func(float64) float64 { return value } }

// bump is calm but for the scrapes after from, up to and with to.
func bump(calm, high, from, to float64) level {
	return func(at float64) float64 {
		if from < at && at <= to {
			return high
		}
		return calm
	}
}

func (h *scrapes) gauge(name, labels string, value level) {
	for at := -1800.0; at <= 1800; at += 30 {
		if v := value(at); h.skips == nil || !h.skips(at) {
			fmt.Fprintf(h, "%s{%s%s} %g %d\n", name, h.labels, labels, v, logtest.Epoch.Unix()+int64(at))
		}
	}
}

func (h *scrapes) counter(name, labels string, perSecond level) {
	total := 5000.0
	h.gauge(name, labels, func(at float64) float64 {
		total += 30 * perSecond(at)
		return total
	})
}

func (h *scrapes) histogram(name, labels string, mean level) {
	h.counter(name+"_count", labels, steady(20))
	h.counter(name+"_sum", labels, func(at float64) float64 { return 20 * mean(at) })
}

const (
	fsync   = "etcd_disk_wal_fsync_duration_seconds"
	theAPI  = `job="apiserver",instance="10.0.0.0:6443"`
	theHost = `job="node-exporter",instance="10.0.0.0:9100"`
)

func member(n int) string {
	return fmt.Sprintf(`job="kube-etcd",instance="10.0.0.%d:2381",namespace="kube-system",pod="etcd-cp%[1]d"`, n)
}

// disks gives three members quick syncs, but for cp1.
func (h *scrapes) disks(ofCP1 level) {
	for n, mean := range []level{steady(0.004), ofCP1, steady(0.004)} {
		h.histogram(fsync, member(n), mean)
	}
}

func (h *scrapes) storage(mean level) {
	h.histogram("etcd_request_duration_seconds", theAPI+`,operation="update",type="leases"`, mean)
}

func (h *scrapes) host() { h.gauge("node_uname_info", theHost+`,nodename="cp0"`, steady(1)) }

// memory gives the API server's resident megabytes, and restarts it at a time.
func (h *scrapes) memory(megabytes level, restart float64) {
	h.storage(steady(0.005))
	h.gauge("process_resident_memory_bytes", theAPI, func(at float64) float64 { return 1e6 * megabytes(at) })
	h.gauge("process_start_time_seconds", theAPI, bump(float64(logtest.Epoch.Unix())-9000, float64(logtest.Epoch.Unix())+restart, restart, 9000))
}

func withHistory(build func(*scene, *scrapes)) func(*scene) {
	return func(s *scene) {
		var h scrapes
		build(s, &h)
		s.files = append(s.files, "history.om", h.String())
	}
}

func only(build func(*scrapes)) func(*scene) {
	return withHistory(func(_ *scene, h *scrapes) { build(h) })
}

func growing(at float64) float64 { return bump(1000, 1600+at, -600, 600)(at) }

func TestHistoryAlone(t *testing.T) {
	slowStorage := bump(0.005, 0.3, 0, 300)
	check(t, stories{
		"calm earns ok, and says how fine it is": {only(func(h *scrapes) { h.disks(steady(0.004)); h.storage(steady(0.005)) }),
			"", []string{"Status:ok", "by the means in Prometheus' history", "scrapes 30.0 s apart", "It says nothing of the hosts"}},
		"one disk": {only(func(h *scrapes) { h.disks(bump(0.004, 0.21, 0, 300)); h.storage(slowStorage) }),
			"etcd-disk cp1", []string{"fsync on cp1 rose from 4 ms to 210 ms, and stayed at 4 ms on cp0 and cp2", "AtEnd:serving", "Next:iostat"}},
		"a disk that is slow all the time": {only(func(h *scrapes) { h.disks(steady(0.03)) }),
			"etcd-disk cp1", []string{"Status:action", "fsync on cp1 was 30 ms", "is going on when the history ends"}},
		"a disk a little over etcd's limit is minor": {only(func(h *scrapes) { h.disks(steady(0.012)) }), "etcd-disk cp1", []string{"Status:ok"}},
		"a disk that gets worse": {only(func(h *scrapes) { h.disks(func(at float64) float64 { return 0.04 + at/50000 }) }),
			"etcd-disk cp1", []string{"It kept getting worse"}},
		"no series of etcd": {only(func(h *scrapes) { h.storage(slowStorage) }), "storage ", []string{"says nothing of etcd's disk or the hosts"}},
		"series that are absent are not calm": {only(func(h *scrapes) { h.gauge("etcd_server_has_leader", member(0), steady(1)) }),
			"", []string{"Status:inconclusive", "lacks the series"}},
		"nor is a long gap": {only(func(h *scrapes) {
			h.skips = func(at float64) bool { return at > 0 && at < 900 }
			h.storage(steady(0.005))
		}), "", []string{"Status:inconclusive", "It has no scrapes for 14 min"}},
		"a counter's reset is no spike": {only(func(h *scrapes) {
			sinceStart := func(at float64) float64 { return bump(at+90000, at, 0, 9000)(at) }
			h.gauge(fsync+"_count", member(0), func(at float64) float64 { return 20 * sinceStart(at) })
			h.gauge(fsync+"_sum", member(0), func(at float64) float64 { return 0.08 * sinceStart(at) })
		}), "", []string{"Status:ok"}},
		"only some buckets": {only(func(h *scrapes) {
			h.counter(fsync+"_bucket", member(0)+`,le="0.008"`, bump(20, 0, 0, 300))
			h.counter(fsync+"_bucket", member(0)+`,le="0.128"`, steady(20))
			h.counter(fsync+"_bucket", member(0)+`,le="+Inf"`, steady(20))
		}), "etcd-disk cp0", []string{"rose from about 4 ms to about 68 ms"}},
		"two replicas count once, and fill each other's gaps": {only(func(h *scrapes) {
			for n, replica := range []string{"a", "b"} {
				h.labels, h.skips = `prometheus_replica="`+replica+`",`, func(at float64) bool { return at*float64(2*n-1) > 300 }
				h.storage(steady(0.005))
				h.counter("apiserver_admission_webhook_rejection_count", theAPI+`,name="opa",error_type="calling_webhook_error"`, bump(0, 2, 0, 120))
			}
		}), "webhook opa", []string{"rose from 0 a second to 2 a second", "It says nothing of etcd's disk or the hosts.]"}},
		"old totals under new labels are no spike": {only(func(h *scrapes) {
			for n, service := range []string{"old", "new"} {
				h.labels, h.skips = `service="`+service+`",`, func(at float64) bool { return at > 0 == (n == 0) }
				h.storage(steady(0.005))
				for code := range 12 {
					h.counter("apiserver_request_total", fmt.Sprintf(`%s,resource="pods",code="5%02d"`, theAPI, code), steady(0))
				}
			}
		}), "", []string{"Status:ok"}},
		"a denial is no failure": {only(func(h *scrapes) {
			h.storage(steady(0.005))
			h.counter("apiserver_admission_webhook_rejection_count", theAPI+`,name="opa",error_type="no_error"`, steady(2))
		}), "", []string{"Status:ok"}},
		"two clusters are never mixed": {only(func(h *scrapes) {
			for _, name := range []string{"prod", "dev"} {
				h.labels = `cluster="` + name + `",`
				h.disks(steady(0.1))
			}
		}), "", []string{"Status:inconclusive", "differ in the label cluster", "--prometheus-label cluster=VALUE"}},
		"an application's etcd and an aggregated server are bystanders": {only(func(h *scrapes) {
			h.storage(steady(0.005))
			h.histogram(fsync, `job="apisix",namespace="apisix",instance="10.9.0.1:2379"`, steady(0.1))
			h.histogram("apiserver_request_duration_seconds", `job="adapter",verb="GET",group="metrics.k8s.io",resource="pods"`, steady(3))
		}), "", []string{"Status:ok"}},
		"a member without a leader": {only(func(h *scrapes) {
			for n, has := range []level{steady(1), bump(1, 0, 0, 90), steady(1)} {
				h.gauge("etcd_server_has_leader", member(n), has)
			}
		}), "etcd-peer-network cp1", []string{"cp1 had no leader at 3 scrapes over 60.0 s, while cp0 and cp2 had one"}},
		"no member with one": {only(func(h *scrapes) {
			for n := range 3 {
				h.gauge("etcd_server_has_leader", member(n), bump(1, 0, 0, 90))
			}
		}), "etcd-unavailable ", nil},
		"a full database": {only(func(h *scrapes) {
			h.gauge("etcd_mvcc_db_total_size_in_bytes", member(0), bump(1e9, 2.1e9, 0, 9000))
			h.gauge("etcd_server_quota_backend_bytes", member(0), steady(2.147e9))
		}), "etcd-quota cp0", []string{"AtEnd:trouble"}},
		"a slow link": {only(func(h *scrapes) {
			h.storage(slowStorage)
			h.histogram("etcd_network_peer_round_trip_time_seconds", member(0)+`,To="b"`, bump(0.001, 0.2, 0, 300))
		}), "etcd-peer-network ", nil},
		"memory that grows until a restart": {only(func(h *scrapes) { h.memory(growing, 610) }),
			"memory-growth 10.0.0.0:6443", []string{"to 2.2 GB", "does not show whether it was killed", "Confidence:medium"}},
		"growth that nothing comes of":  {only(func(h *scrapes) { h.memory(func(at float64) float64 { return 3000 + at }, 9000) }), "", []string{"Status:ok"}},
		"a restart long after one step": {only(func(h *scrapes) { h.memory(bump(1000, 2000, -1200, 600), 610) }), "", []string{"Status:ok"}},
		"throttling that slows storage": {only(func(h *scrapes) {
			const container = `container="etcd",namespace="kube-system",pod="etcd-cp0",node="cp0"`
			h.storage(slowStorage)
			h.counter("container_cpu_cfs_periods_total", container, steady(10))
			h.counter("container_cpu_cfs_throttled_periods_total", container, bump(0, 8, 0, 300))
		}), "host-starved cp0", []string{"throttling by the CPU limit on cp0 rose from 0% to 80%"}},
		"steal that harms nobody": {only(func(h *scrapes) {
			h.storage(steady(0.005))
			h.host()
			h.counter("node_cpu_seconds_total", theHost+`,cpu="0",mode="steal"`, steady(0.3))
		}), "", []string{"Status:ok"}},
		"steal that does, but not another host's": {only(func(h *scrapes) {
			h.storage(slowStorage)
			h.host()
			for _, labels := range []string{theHost + `,cpu="0"`, theHost + `,cpu="1"`, `instance="10.0.0.9:9100",cpu="0"`} {
				h.counter("node_cpu_seconds_total", labels+`,mode="steal"`, bump(0, 0.3, 0, 300))
			}
		}), "host-starved kube-apiserver-cp0", []string{"stolen CPU time on kube-apiserver-cp0 rose from 0% to 30%"}},
	})
}

func TestHistoryBesideLogs(t *testing.T) {
	slowRaft := func(s *scene, seconds int) {
		s.etcd.StartUp(-900, 0, 3)
		for at := range seconds {
			s.etcd.Txn("", float64(at), float64(at)+s.between(1.1, 1.6))
		}
		s.etcd.Zap(900, "compact tree index")
	}
	check(t, stories{
		"history names the disk": {withHistory(func(s *scene, h *scrapes) { slowRaft(s, 55); h.disks(bump(0.004, 0.21, 0, 60)) }),
			"etcd-disk cp1", []string{"Incidents:1 ", "EtcdCalls:55", "rose from 4 ms to 210 ms"}},
		"another time's slow disk is not lent": {withHistory(func(s *scene, h *scrapes) { slowRaft(s, 55); h.disks(bump(0.004, 0.21, -1500, -1200)) }),
			"etcd-disk cp1; etcd-consensus ", []string{"too few slow fsyncs", "fsync on cp0, cp1 and cp2 was 4 ms"}},
		"a calm mean does not contradict a brief incident": {withHistory(func(s *scene, h *scrapes) { slowRaft(s, 2); h.disks(steady(0.004)) }),
			"etcd-consensus ", []string{"cannot tell a slow disk", "which so brief an incident may not move"}},
		"another etcd's history is not used": {withHistory(func(s *scene, h *scrapes) {
			slowRaft(s, 2)
			h.histogram(fsync, `instance="10.7.0.1:2381"`, steady(0.2))
			h.gauge("etcd_server_id", `instance="10.7.0.1:2381",server_id="abc"`, steady(1))
		}), "etcd-consensus ", []string{"of another etcd cluster than the logs"}},
	})
}

// The same samples give the same report in each format, in any order, and given twice.
func TestEveryFormOfHistoryIsReadAlike(t *testing.T) {
	var h scrapes
	h.disks(bump(0.004, 0.21, 0, 300))
	plain, line := h.String(), regexp.MustCompile(`(?m)^(\w+)\{(.*)\} (\S+) (\d+)$`)
	var results []string
	for chunk := range slices.Chunk(line.FindAllStringSubmatch(plain, -1), 121) {
		var values []string
		for _, found := range chunk {
			values = append(values, fmt.Sprintf(`[%s,"%s"]`, found[4], found[3]))
		}
		labels := regexp.MustCompile(`(\w+)=`).ReplaceAllString(chunk[0][2], `"$1":`)
		results = append(results, fmt.Sprintf(`{"metric":{"__name__":%q,%s},"values":[%s]}`, chunk[0][1], labels, strings.Join(values, ",")))
	}
	reply := `{"status":"success","data":{"resultType":"matrix","result":[` + strings.Join(results, ",") + "]}}"
	pretty, err := json.MarshalIndent(json.RawMessage(reply), "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	byScrape := slices.Collect(strings.Lines(plain))
	slices.SortStableFunc(byScrape, func(a, b string) int { return strings.Compare(a[len(a)-11:], b[len(b)-11:]) })
	for name, text := range map[string]string{
		"dump-openmetrics": plain + "# EOF\n", "dump": line.ReplaceAllString(plain, `{To="", __name__="$1", $2} $3 ${4}000`),
		"scrape after scrape": strings.Join(byScrape, ""), "twice": plain + plain, "with CRLF": strings.ReplaceAll(plain, "\n", "\r\n"),
		"the later half first": strings.Join(byScrape[len(byScrape)/4:], "") + strings.Join(byScrape[:len(byScrape)/2], ""),
		"a reply":              reply, "through jq": string(pretty), "two replies": reply + "\n" + reply,
	} {
		got := judge(t, spantest.ConvertFiles(t, converter.Options{}, "history", text)).Verdict.Text
		if !strings.Contains(got, "10:00:00 to 10:05:00 UTC: fsync on cp1 rose from 4 ms to 210 ms") {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestAPartialReplyCannotEarnOK(t *testing.T) {
	var h scrapes
	h.storage(steady(0.005))
	for _, reply := range []string{
		`{"status":"success","data":{"resultType":"matrix","result":[]},"warnings":["results truncated due to limit"]}`,
		`{"status":"success","isPartial":true,"data":{"resultType":"matrix","result":[]}}`,
		`{"status":"error","errorType":"timeout","error":"query timed out"}`,
		`{"status":"success","data":{"resultType":"matrix","result":[{"metric":{},"values":[[1,"1"]]}]}}`,
	} {
		r := judge(t, spantest.ConvertFiles(t, converter.Options{}, "history.om", h.String(), "more.json", reply))
		if r.Verdict.Status != "inconclusive" || !strings.Contains(strings.Join(r.Notes, ""), "more.json: the history is incomplete") {
			t.Errorf("%s gives %+v, %q", reply, r.Verdict, r.Notes)
		}
	}
}

func TestALabelChoosesOneCluster(t *testing.T) {
	var h scrapes
	for name, mean := range map[string]float64{"prod": 0.004, "dev": 0.1} {
		h.labels = `cluster="` + name + `",`
		h.disks(steady(mean))
	}
	for name, want := range map[string]string{"prod": "ok", "dev": "action", "none": "inconclusive"} {
		options := converter.Options{Labels: map[string][]string{"cluster": {name}}}
		if got := judge(t, spantest.ConvertFiles(t, options, "history.om", h.String())).Verdict; string(got.Status) != want {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestDumpsAloneGetAnAnswer(t *testing.T) {
	for incident, want := range map[string]string{
		"k1.34-etcd3.6-healthy": "for the time since each process began", "k1.33-etcd3.5-upgrade": "Nothing needs action",
		"k1.33-etcd3.6-pressure": "Slow etcd disk", "k1.33-etcd3.5-refusals": "gatekeeper.example.com", "k1.30-etcd3.5-compaction": "Inconclusive",
	} {
		dumps := filesOf(t, spantest.Incident(incident), []string{"metrics-*"})
		if got := judge(t, spantest.Convert(t, converter.Options{}, dumps...)).Verdict.Text; !strings.Contains(got, want) {
			t.Errorf("%s: %s", incident, got)
		}
	}
}

func TestTheKernelsLog(t *testing.T) {
	const timeOut = "nvme nvme0: I/O 12 QID 3 timeout, aborting"
	with := func(name, text string) func(*scene) {
		return func(s *scene) {
			s.etcd.StartUp(-900, 0, 1)
			s.etcd.Zap(5, "slow fdatasync", "took", "4s")
			s.etcd.Zap(900, "compact tree index")
			s.files = append(s.files, name, text+"\n")
		}
	}
	const cited, noted = "reported a disk that timed out at 2026-06-04 10:00:02: " + timeOut + " File:", "With no incident on its host at that time, the kernel"
	check(t, stories{
		"the journal":          {with("journal", "2026-06-04T10:00:02+0000 cp0 kernel: "+timeOut), "etcd-disk cp0", []string{"the kernel of cp0 " + cited}},
		"dmesg -T":             {with("dmesg", "[Thu Jun  4 10:00:02 2026] "+timeOut), "etcd-disk cp0", []string{cited}},
		"dmesg in ISO 8601":    {with("dmesg", "2026-06-04T12:00:02,000100+02:00 "+timeOut), "etcd-disk cp0", []string{cited}},
		"Talos":                {with("dmesg.log", "kern: warning: [2026-06-04T10:00:02.5Z]: "+timeOut), "etcd-disk cp0", []string{cited}},
		"another host":         {with("journal", "2026-06-04T10:00:02+0000 worker7 kernel: "+timeOut), "etcd-disk cp0", []string{noted + " of worker7"}},
		"another time":         {with("journal", "2026-06-04T10:09:02+0000 cp0 kernel: EXT4-fs (sda1): Remounting filesystem read-only"), "etcd-disk cp0", []string{noted, "went read-only"}},
		"an uptime is no date": {with("dmesg", "[ 1234.567890] "+timeOut), "etcd-disk cp0", []string{"only the seconds since its boot"}},
	})
}
