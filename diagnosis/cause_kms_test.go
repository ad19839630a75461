package diagnosis_test

import "testing"

func TestKMS(t *testing.T) {
	check(t, stories{
		"the plug-in is gone": {func(s *scene) { s.fail(0, 3, "cannot list secrets: failed to decrypt DEK, error: EOF") }, "kms ", []string{"Status:action"}},
	})
}
