package diagnosis_test

import "testing"

func TestQuota(t *testing.T) {
	check(t, stories{
		"in the audit log alone": {func(s *scene) {
			s.steadily("app/1", 0, 2, 2, 500)
			s.explainFailures("etcdserver: mvcc: database space exceeded")
		}, "etcd-quota ", []string{"Status:action", "4 requests failed immediately (database space exceeded"}},
		"an alarm lasts through a lull": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.etcd.Zap(0, "alarm raised", "alarm", "NOSPACE")
			s.etcd.Zap(20, "serving /health false due to an alarm", "alarm", "memberID:1 alarm:NOSPACE")
		}, "etcd-quota cp0", []string{"Incidents:1"}},
	})
}
