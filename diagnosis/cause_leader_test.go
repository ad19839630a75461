package diagnosis_test

import "testing"

func TestLeader(t *testing.T) {
	check(t, stories{
		"trap: two outages that both look like a leader change": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.etcd.Voters(0, 0, 2)
			s.election(2, 6)
			s.timeOut(0.5, 5.5)
			s.etcd.Zap(601.6, "slow fdatasync", "took", "1.6s")
			s.election(601.7, 603)
			s.timeOut(600.1, 605.1)
		}, "etcd-disk cp0; etcd-leader-change ", []string{"[a member was added leader election time-outs]", "[slow sync of 1.60 s on cp0 leader election time-outs]", "learners"}},
		"the leader that went silent is the culprit": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 3)
			s.peer.StartUp(-60, 1, 3)
			s.election(1, 2)
			s.peer.Zap(3, "leader failed to send out heartbeat on time; took too long, leader is overloaded likely from slow disk", "expected-duration", "200ms", "exceeded-duration", "2.8s")
		}, "etcd-leader-change cp1", []string{"[leader cp1 silent for 3.00 s leader election]"}},
	})
}
