package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

func TestNoOutputHasASecretFromAFailedRequestsMessage(t *testing.T) {
	const secret = "s3cr3tvalue"
	var logs strings.Builder
	for n, form := range []string{
		`{"password":"X"}`, `"token":"X"`, "password: X", "api_key=X", "client_secret=X",
		".data.key: expected string, got &value.valueUnstructured{Value:X}",
	} {
		message, err := json.Marshal("the marker: " + strings.Replace(form, "X", secret, 1))
		if err != nil {
			t.Fatal(err)
		}
		log := logtest.Log{Serial: n}
		log.Audit(logtest.Request{Name: "Patch", URL: "/api/v1/namespaces/shop/secrets/db", Start: float64(n), End: float64(n) + 6}, 500)
		logs.WriteString(strings.Replace(log.String(), `"responseStatus":{`, `"responseStatus":{"message":`+string(message)+",", 1))
	}
	folder := spantest.Folder(t, "audit.log", logs.String())
	if spans := output(t, "convert", folder); strings.Count(spans, "the marker") < 6 {
		t.Fatal("the messages do not reach the spans, so this shows nothing")
	}
	for _, command := range []string{"convert --explain", "convert --format tree", "report --verbose", "report --format json", "report --format markdown"} {
		if strings.Contains(output(t, append(strings.Fields(command), folder)...), secret) {
			t.Errorf("%s prints the secret", command)
		}
	}
}
