package diagnosis_test

import "testing"

func TestOverloaded(t *testing.T) {
	check(t, stories{
		"etcd's own refusal is no queue": {func(s *scene) {
			s.steadily("writer/1", 0, 3, 30, 429)
			s.explainFailures("etcdserver: too many requests")
			s.steadily("quiet/1", -60, 0, 1, 200)
		}, "etcd-overloaded writer", nil},
	})
}
