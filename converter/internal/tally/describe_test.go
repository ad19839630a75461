package tally

import (
	"testing"

	"github.com/hindspan/hindspan/converter/internal/record"
)

func TestAnUnansweredRequestsAddressHasNoPort(t *testing.T) {
	if request, _ := describe(&record.Request{Verb: "get", URI: "/api/v1/nodes/a", Client: "192.0.2.7:4711"}); request.Address != "192.0.2.7" {
		t.Errorf("the address is %q", request.Address)
	}
}
