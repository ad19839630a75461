package diagnosis_test

import "testing"

func TestMaintenance(t *testing.T) {
	check(t, stories{
		"trap: a laptop, whose compaction is a victim": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			for i := range 214 {
				at, took := 33*float64(i)+s.between(0, 5), "10ms"
				s.etcd.Txn("", at, at+s.between(0.3, 0.7))
				if i == 90 || i == 180 {
					took = "300ms"
				}
				if i%9 == 0 {
					s.etcd.Zap(at+0.29, "finished scheduled compaction", "took", took)
				}
			}
		}, "etcd-disk cp0", []string{"Status:ok", "214 minor", "it is a victim"}},
		"compaction as the cause": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 3)
			for i := range 4 {
				at := 300*float64(i) + s.between(0, 1)
				s.freeze(at+0.1, at+2, true)
				s.etcd.Zap(at+2, "finished scheduled compaction", "took", "2s")
			}
		}, "etcd-maintenance compaction on cp0", nil},
		"defragmentation": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.freeze(0.2, 4, true)
			s.etcd.Zap(4, "finished defragmenting directory", "took", "4s")
		}, "etcd-maintenance defragmentation on cp0", nil},
	})
}
