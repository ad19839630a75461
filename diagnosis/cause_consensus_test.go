package diagnosis_test

import "testing"

func TestConsensus(t *testing.T) {
	check(t, stories{
		"one file does not prove one member": {func(s *scene) { s.freeze(0, 2, true) }, "etcd-consensus ", []string{"cannot tell", "round_trip"}},
		"time in the local database is the disk's, with any number of members": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 3)
			s.etcd.Trace("transaction", "{read_only:false; response_revision:9; number_of_response:1; }", "compare", 0, 1)
		}, "etcd-disk cp0", nil},
	})
}
