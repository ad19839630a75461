package diagnosis_test

import (
	"fmt"
	"testing"
)

func TestPath(t *testing.T) {
	check(t, stories{
		"trap: requests that fall between two sections of etcd's log": {func(s *scene) {
			for i, at := range []float64{-100, 100} {
				fmt.Fprintf(&s.etcd, "==> etcd [%d] <==\n", i)
				s.etcd.Zap(at, "compact tree index")
				s.etcd.Zap(at+50, "compact tree index")
			}
			s.freeze(0, 2, false)
		}, "storage ", []string{"they miss this time"}},
		"etcd covers the time and shows nothing": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.etcd.Zap(240, "compact tree index")
			s.freeze(0, 2, false)
		}, "apiserver-etcd-path ", nil},
		"trap: an etcd that hangs logs nothing, and is then killed": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.etcd.Zap(-20, "compact tree index")
			s.freeze(0, 8, false)
			s.etcd.Zap(19.99, "Running: ")
			s.etcd.StartUp(20, 0, 1)
		}, "storage ", nil},
		"but one quiet member of three proves nothing": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 3)
			s.etcd.Zap(240, "compact tree index")
			s.freeze(0, 2, false)
		}, "storage ", nil},
	})
}
