package cluster

import (
	"strconv"
	"testing"

	"github.com/hindspan/hindspan/evidence"
)

func TestARecoveryIsSeenAfterThousandsOfOtherResources(t *testing.T) {
	var answers Answers
	answer := func(resource string, at int64) {
		answers.Add(&evidence.Calls{Requests: []evidence.Request{{Verb: "get", Resource: resource, Status: 200}}, Calls: []evidence.Call{{End: at}}})
	}
	answer("pods", 1)
	for n := range 5000 {
		answer(strconv.Itoa(n), 2)
	}
	answer("pods", 3)
	if got := answers.LastQuickFor(true, "pods"); got != 3 || answers.LastQuick != 3 {
		t.Errorf("the last quick answer was at %d for pods and at %d for any, want 3", got, answers.LastQuick)
	}
}
