package incident

import (
	"testing"

	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

func TestAMergedIncidentHasItsLastVictim(t *testing.T) {
	early, late := &fact.Fact{Resource: "pods"}, &fact.Fact{Resource: "leases"}
	merged := &Incident{End: 1, Last: early, Victim: early}
	merged.absorb(&Incident{End: 2, Last: late, Victim: late})
	merged.absorb(&Incident{End: 3, Last: late})
	if merged.Victim != late {
		t.Errorf("the victim is %+v", merged.Victim)
	}
}
