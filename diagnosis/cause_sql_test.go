package diagnosis_test

import "testing"

func TestSQLDatastore(t *testing.T) {
	check(t, stories{
		"systemd stopped the datastore": {func(s *scene) {
			s.other.WriteString("2026-06-04T10:00:00+0000 pi systemd[1]: Stopping Service for snap application microk8s.daemon-k8s-dqlite...\n")
			s.fail(0.5, 4, "apiserver received an error that is not an metav1.Status: sql: database is closed")
		}, "sql-datastore ", []string{"Status:action", "Chain:[systemd stopped microk8s.daemon-k8s-dqlite", "who stopped the unit"}},
	})
}
