package exporter_test

import (
	"errors"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/exporter"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

func TestAClosedFileNeverPanics(t *testing.T) {
	file := exporter.NewJSONLines(io.Discard)
	want(t, "the first Close", file.Close(), nil)
	want(t, "the second", file.Close(), nil)
	want(t, "a late Export", errors.Is(file.Export(t.Context(), traces(1, 1)), fs.ErrClosed), true)
}

func TestAMessageOfAnySizeReadsBack(t *testing.T) {
	var written strings.Builder
	file := exporter.NewProto(&written)
	want(t, "writing", errors.Join(file.Export(t.Context(), traces(2, 11<<20)), file.Close()), nil)
	summary, err := converter.ConvertReader(t.Context(), "spans", strings.NewReader(written.String()), converter.Options{}, new(spantest.Spans).Consume)
	want(t, "reading", err, nil)
	want(t, "spans", summary.Spans, 6)
}
