package diagnosis_test

import "testing"

func TestAuthenticationAndAuthorization(t *testing.T) {
	check(t, stories{
		"slow authentication": {func(s *scene) { s.slowIn("authentication", "/api/v1/nodes/a") }, "authentication ", nil},
		"slow authorization":  {func(s *scene) { s.slowIn("authorization", "/api/v1/nodes/a") }, "authorization ", nil},
		"its webhook is down": {func(s *scene) { s.fail(0, 3, "Failed to make webhook authorizer request: connection refused") }, "authorization ", []string{"Status:action"}},
		"wrong tokens":        {func(s *scene) { s.fail(0, 30, `"Unable to authenticate the request" err="invalid bearer token"`) }, "", []string{"Status:ok"}},
	})
}
