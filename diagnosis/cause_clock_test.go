package diagnosis_test

import (
	"fmt"
	"testing"

	"github.com/hindspan/hindspan/internal/dev/logtest"
)

func TestClockDrift(t *testing.T) {
	check(t, stories{
		"a member that disagrees with all its peers is the one that is off": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 3)
			for _, peer := range []int{1, 2} {
				s.etcd.Zap(float64(peer), "prober found high clock drift", "remote-peer-id", logtest.MemberID(peer), "clock-drift", "40s", "rtt", "1ms")
			}
		}, "clock-drift cp0", []string{"Status:action"}},
		"a log that fits only when moved": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			for i := range 8 {
				name, at, length := fmt.Sprint("c", i), float64(20*i), 0.6+0.04*float64(i)
				s.api.Get(name, at, at+length)
				s.etcd.Range("/registry/configmaps/shop/"+name, "", at+7.001, at+length+6.999)
			}
		}, "clock-drift cp0; etcd-disk cp0", []string{"only when moved by 7.00 s"}},
	})
}
