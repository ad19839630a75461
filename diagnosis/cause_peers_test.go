package diagnosis_test

import (
	"testing"

	"github.com/hindspan/hindspan/internal/dev/logtest"
)

func TestPeerNetwork(t *testing.T) {
	check(t, stories{
		"failed probes beside slow reads": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 3)
			s.peer.StartUp(-60, 1, 3)
			s.freeze(0, 3, true)
			s.etcd.Zap(1, "prober detected unhealthy status", "remote-peer-id", logtest.MemberID(1), "error", "i/o timeout")
		}, "etcd-peer-network cp1", nil},
		"a buffer that fills behind a slow disk": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 3)
			s.peer.StartUp(-60, 1, 3)
			s.freeze(0, 3, true)
			s.etcd.Zap(1, "dropped internal Raft message since sending buffer is full", "remote-peer-id", logtest.MemberID(1))
			s.peer.Zap(3, "slow fdatasync", "took", "3s")
		}, "etcd-disk cp1", nil},
		"one dropped message": {func(s *scene) {
			s.etcd.Zap(1, "dropped internal Raft message since sending buffer is full", "remote-peer-id", "b")
		}, "", nil},
	})
}
