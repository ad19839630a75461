package spantree

import (
	"slices"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

func TestSiblingsGetDistinctNamesWhateverWasLogged(t *testing.T) {
	var siblings Siblings
	var got []string
	for _, name := range []string{"read", "read", "write", "read #2", "#", "a #"} {
		span := ptrace.NewSpan()
		span.SetName(name)
		siblings.Number(span)
		got = append(got, span.Name())
	}
	if want := []string{"read", "read #2", "write", "read #3", "#", "a #"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
