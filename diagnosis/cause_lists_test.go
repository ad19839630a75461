package diagnosis_test

import (
	"fmt"
	"testing"
)

func TestLists(t *testing.T) {
	check(t, stories{
		"trap: a storm of small lists": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			for i := range 69 {
				start := 5*float64(i/25) + s.between(0, 0.3)
				stored := start + s.between(3, 6)
				s.list("dashboard/v2", "count:60", start, stored, stored+0.2)
				s.etcd.Trace("range", "{range_begin:/registry/pods/; range_end:/registry/pods0; response_count:60; response_revision:9; }",
					"range keys from bolt db", start+s.between(0.1, 2), stored-s.between(0.1, 0.8))
			}
			for i := range 8 {
				s.api.Get(fmt.Sprint("c", i), float64(i), float64(i)+0.7)
			}
		}, "large-list dashboard", []string{"Many lists at once", "69 of the 77", "etcd, linked but not joined"}},
		"one large list": {func(s *scene) { s.list("backup/1", "count:20000", 0, 2, 5) }, "large-list backup", []string{"20,000 objects"}},
	})
}
