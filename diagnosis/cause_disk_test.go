package diagnosis_test

import (
	"testing"

	"github.com/hindspan/hindspan/diagnosis"
)

func TestDisk(t *testing.T) {
	check(t, stories{
		"one slow member": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 3)
			s.peer.StartUp(-60, 1, 3)
			s.freeze(0, 2, true)
			s.etcd.Zap(2, "slow fdatasync", "took", "2s")
			s.peer.Zap(100, "compact tree index")
		}, "etcd-disk cp0", []string{"1 member (cp0), and not the other 1"}},
		"a member whose log ends earlier is not cleared": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 3)
			s.peer.StartUp(-60, 1, 3)
			s.freeze(0, 2, true)
			s.etcd.Zap(2, "slow fdatasync", "took", "2s")
		}, "etcd-disk cp0", []string{"Scope:1 member (cp0) "}},
		"the chain opens with the sync that came before the election": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 3)
			s.etcd.Zap(2, "slow fdatasync", "took", "2s")
			s.election(2.1, 3)
			s.etcd.Zap(9, "slow fdatasync", "took", "5s")
		}, "etcd-disk cp0", []string{"[slow sync of 2.00 s on cp0 leader election]"}},
		"a single member has no peer network to blame": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.freeze(0, 2, true)
		}, "etcd-disk cp0", []string{"Confidence:medium", "the only member"}},
	})
}

func TestAQuietMemberIsNotClearedUnderAFilter(t *testing.T) {
	s := newScene(1)
	s.etcd.StartUp(-60, 0, 3)
	s.peer.StartUp(-60, 1, 3)
	s.freeze(0, 2, true)
	s.etcd.Zap(2, "slow fdatasync", "took", "2s")
	s.peer.Zap(100, "compact tree index")

	r := judgeWith(t, diagnosis.Options{Filtered: true}, s.convert(t))
	if got, want := r.Incidents[0].Scope, "1 member (cp0); the filters may hide others"; got != want {
		t.Errorf("members = %q, want %q", got, want)
	}
}
