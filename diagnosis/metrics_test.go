package diagnosis_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/dev/logtest"
)

// slowRaft is a freeze in a cluster of three, which the logs alone cannot put down to a disk or the network.
func slowRaft(s *scene) {
	s.etcd.StartUp(-60, 0, 3)
	s.peer.StartUp(-60, 1, 3)
	s.freeze(0, 3, true)
}

func syncs(quick, slow int) string { return histogram(evidence.MetricSyncTime, "", quick, slow) }

func roundTrips(slow int) string {
	return histogram(evidence.MetricPeerRoundTripTime, `To="b",`, 9, slow)
}

func TestMetrics(t *testing.T) {
	check(t, stories{
		"one member's disk": {func(s *scene) {
			slowRaft(s)
			s.dump(logtest.MemberID(1), syncs(900, 4), roundTrips(0))
		}, "etcd-disk cp1", []string{"shows that 4 of 904 took over 128 ms since its process began", "Confidence:medium"}},
		"the network, once every disk is cleared": {func(s *scene) {
			slowRaft(s)
			for n := range 3 {
				s.dump(logtest.MemberID(n), syncs(900, 0), roundTrips(2))
			}
		}, "etcd-peer-network ", nil},
		"or one is, since the probe of a peer does not touch its disk": {func(s *scene) {
			slowRaft(s)
			s.dump(logtest.MemberID(0), syncs(900, 0), roundTrips(2))
		}, "etcd-peer-network ", nil},
		"slow syncs from before the first of two dumps": {func(s *scene) {
			slowRaft(s)
			s.dump(logtest.MemberID(1), syncs(2000, 4))
			s.dump(logtest.MemberID(1), syncs(900, 4))
		}, "etcd-consensus ", nil},
		"and between them": {func(s *scene) {
			slowRaft(s)
			s.dump(logtest.MemberID(1), syncs(900, 4))
			s.dump(logtest.MemberID(1), syncs(1000, 7))
		}, "etcd-disk cp1", []string{"shows that 3 of 103 took over 128 ms between its dumps"}},
		"a process that began after the trouble": {func(s *scene) {
			slowRaft(s)
			s.dump(logtest.MemberID(1), syncs(900, 4))
			s.files[1] = strings.Replace(s.files[1], fmt.Sprint(logtest.At(-3600).Unix()), fmt.Sprint(logtest.At(60).Unix()), 1)
		}, "etcd-consensus ", nil},
		"the webhook that the audit log does not name": {func(s *scene) {
			s.slowIn("mutating-webhook", "/api/v1/nodes/a")
			s.dump("", histogram(evidence.MetricWebhookTime, `name="slow.example",`, 9, 4), histogram(evidence.MetricWebhookTime, `name="quick.example",`, 9, 0))
		}, "webhook slow.example", nil},
		"a dump dates nothing, but a full database is no all-clear": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.dump(logtest.MemberID(0), syncs(900, 40), "etcd_mvcc_db_total_size_in_bytes 2.1e+09\netcd_server_quota_backend_bytes 2.147e+09\n")
		}, "", []string{"Status:inconclusive", "the database of cp0 held 2.1 GB"}},
		"the dumps of two members in one file": {func(s *scene) {
			slowRaft(s)
			s.dump(logtest.MemberID(1), syncs(900, 4))
			s.dump(logtest.MemberID(0), syncs(900, 0))
			s.files = []string{"both.txt", s.files[1] + s.files[3]}
		}, "etcd-disk cp1", nil},
		"a later dump does not hide that there was no leader": {func(s *scene) {
			s.dump("a1", "etcd_server_has_leader 0\n")
			s.dump("a1", "etcd_server_has_leader 1\n")
		}, "", []string{"a1 had no leader"}},
		"a number that may be cut is not believed": {func(s *scene) {
			s.dump("a1", "etcd_mvcc_db_total_size_in_bytes 1.5e+09\netcd_server_quota_backend_bytes 2.1")
		}, "", []string{"could not have shown", "line 5 is no metric"}},
		"a cut line costs only itself": {func(s *scene) {
			slowRaft(s)
			s.dump(logtest.MemberID(1), syncs(900, 4), `etcd_disk_backend_commit_duration_seconds_bucket{le="0.0`)
		}, "etcd-disk cp1", []string{"line 8 is no metric"}},
	})
}
