package hindspanprovider

import (
	"testing"

	"go.opentelemetry.io/collector/confmap"
)

func TestValues(t *testing.T) {
	p := NewFactory().Create(confmap.ProviderSettings{})
	for uri, want := range map[string]string{
		"is-loopback:localhost:4317":             "true",
		"is-loopback:127.0.0.2:4317":             "true",
		"is-loopback:[::1]:4317":                 "true",
		"is-loopback:http://localhost:4317":      "true",
		"is-loopback:dns:///localhost:4317":      "true",
		"is-loopback:https://localhost:4317":     "false",
		"is-loopback:localhost.example.com:4317": "false",
		"is-loopback:192.0.2.1:4317":             "false",
		"is-loopback:":                           "false",
		"node:cp0":                               "cp0",
		"exporter:":                              "nop",
		"exporter:none":                          "nop",
		"exporter:tempo:4317":                    "otlp_grpc",
		"endpoint:none":                          "localhost:4317",
		"endpoint:tempo:4317":                    "tempo:4317",
		"audit-backups:/log/audit.log":           "/log/audit-????-??-??T??-??-??.???.log{,.gz}",
		"audit-backups:/log.d/audit":             "/log.d/audit-????-??-??T??-??-??.???{,.gz}",
	} {
		retrieved, err := p.Retrieve(t.Context(), p.Scheme()+":"+uri, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := retrieved.AsString(); got != want {
			t.Errorf("%s is %q, want %q", uri, got, want)
		}
	}
	if _, err := p.Retrieve(t.Context(), "hindspan:nothing:x", nil); err == nil {
		t.Error("an unknown function is accepted")
	}
}
