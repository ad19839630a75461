package delivery

import (
	"context"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/exporter"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/otlptest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// The diagnosis runs between two calls of Export, so one that waited for the server would hold up its announcements.
func TestALiveExportDoesNotWaitForItsServer(t *testing.T) {
	allTaken := make(chan struct{})
	server := otlptest.Start(t, "http/protobuf", nil, func(context.Context, otlptest.Request) otlptest.Answer {
		<-allTaken
		return otlptest.Answer{}
	})
	sender, err := exporter.NewOTLP(exporter.Config{Endpoint: server.URL, RetryFor: -1})
	if err != nil {
		t.Fatal(err)
	}
	defer sender.Close()
	t.Chdir(t.TempDir())
	d, made := New(t.Context(), sender, Options{Live: true, Warn: func(message string) { t.Error(message) }}), 0
	for n := range 5 {
		log := logtest.Log{Serial: n}
		log.Get("a", float64(n), float64(n+1))
		traces := spantest.ConvertText(t, converter.Options{}, log.String()).Messages[0]
		made += traces.SpanCount()
		if err := d.Export(t.Context(), traces); err != nil {
			t.Error(err)
		}
	}
	close(allTaken)
	if err := d.Finish(); err != nil {
		t.Fatal(err)
	}
	if total, _ := server.Spans(); total != made {
		t.Errorf("%d of %d spans arrived", total, made)
	}
}
