package diagnosis

import (
	"slices"
	"testing"
)

// A circle would make each of two hypotheses the other's symptom, and produces would never return.
func TestTheTableOfSymptomsRunsDownwards(t *testing.T) {
	var above []Cause
	for _, row := range causes {
		above = append(above, row.cause)
		for _, symptom := range row.produces {
			if slices.Contains(above, symptom) {
				t.Errorf("%s produces %s, which must therefore be registered below it", row.cause, symptom)
			}
		}
	}
}
