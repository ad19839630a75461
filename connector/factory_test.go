package hindspanconnector

import (
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap/confmaptest"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer/consumertest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheFactoryAndItsDefaults(t *testing.T) {
	factory := NewFactory()
	if factory.Type().String() != "hindspan" || factory.LogsToTracesStability() != component.StabilityLevelBeta {
		t.Errorf("got type %s, %s", factory.Type(), factory.LogsToTracesStability())
	}
	must(t, componenttest.CheckConfigStruct(factory.CreateDefaultConfig()))
	must(t, factory.CreateDefaultConfig().(*Config).Validate())
}

func TestSettings(t *testing.T) {
	file, err := confmaptest.LoadConf("testdata/config.yaml")
	must(t, err)
	load := func(name string) *Config {
		section, err := file.Sub(name)
		must(t, err)
		config := defaultConfig().(*Config)
		must(t, section.Unmarshal(config))
		return config
	}
	want := Config{ClusterAttribute: "cluster", JoinWait: 10 * time.Second, Timezone: "Europe/Paris", MaxHeldRecords: 7, MaxQueuedSpans: 8, MaxStoredMiB: 1024}
	if got := load("hindspan/all"); *got != want || got.Validate() != nil {
		t.Errorf("got %+v, %v", got, got.Validate())
	}
	err = load("hindspan/wrong").Validate()
	for _, setting := range []string{"cluster_attribute", "join_wait", "timezone", "max_held_records", "max_queued_spans"} {
		if err == nil || !strings.Contains(err.Error(), setting) {
			t.Errorf("a wrong %s gave %v", setting, err)
		}
	}
}

func TestLifecycle(t *testing.T) {
	for _, start := range []bool{false, true} {
		factory := NewFactory()
		c, err := factory.CreateLogsToTraces(t.Context(), connectortest.NewNopSettings(factory.Type()), factory.CreateDefaultConfig(), consumertest.NewNop())
		must(t, err)
		if start {
			must(t, c.Start(t.Context(), componenttest.NewNopHost()))
		}
		must(t, c.Shutdown(t.Context()))
		must(t, c.Shutdown(t.Context()))
		if c.ConsumeLogs(t.Context(), batch("a", "etcd", "line")) == nil {
			t.Error("logs were taken after shutdown")
		}
	}
}
