package evidence

import "testing"

func TestAResourceIsNamedWithItsGroupOnlyIfThatIsNotBuiltIn(t *testing.T) {
	for group, want := range map[string]string{"": "nodes", "apps": "nodes", "longhorn.io": "nodes.longhorn.io"} {
		if got := (&Request{Group: group, Resource: "nodes"}).QualifiedResource(); got != want {
			t.Errorf("in %q: got %s, want %s", group, got, want)
		}
	}
}
