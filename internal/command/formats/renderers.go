package formats

import (
	"context"
	"io"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/exporter"
	"github.com/hindspan/hindspan/internal/base/safejson"
	"github.com/hindspan/hindspan/internal/command/htmlreport"
	"github.com/hindspan/hindspan/internal/command/markdown"
	"github.com/hindspan/hindspan/internal/command/profile"
	"github.com/hindspan/hindspan/internal/command/terminal"
	"github.com/hindspan/hindspan/internal/command/textreport"
	"github.com/hindspan/hindspan/internal/command/waterfall"
)

// steps makes a Renderer of two functions, either of which may be nil.
type steps struct {
	add    func(context.Context, ptrace.Traces) error
	finish func(*diagnosis.Report) error
}

func (s steps) Add(ctx context.Context, traces ptrace.Traces) error {
	if s.add == nil {
		return nil
	}
	return s.add(ctx, traces)
}

func (s steps) Finish(report *diagnosis.Report) error {
	if s.finish == nil {
		return nil
	}
	return s.finish(report)
}

func newTree(w io.Writer, screen terminal.Screen) Renderer {
	return steps{add: waterfall.New(w, screen).Export}
}

func newJSONLines(w io.Writer, _ terminal.Screen) Renderer { return spanFile(exporter.NewJSONLines(w)) }

func newProto(w io.Writer, _ terminal.Screen) Renderer { return spanFile(exporter.NewProto(w)) }

func spanFile(file *exporter.File) Renderer {
	return steps{add: file.Export, finish: func(*diagnosis.Report) error { return file.Close() }}
}

func newProfile(w io.Writer, _ terminal.Screen) Renderer {
	p := &profile.Profile{}
	return steps{add: p.Add, finish: func(*diagnosis.Report) error { return p.Write(w) }}
}

func newText(w io.Writer, screen terminal.Screen) Renderer {
	return steps{finish: func(report *diagnosis.Report) error { return textreport.Write(w, report, screen) }}
}

func newMarkdown(w io.Writer, _ terminal.Screen) Renderer {
	return steps{finish: func(report *diagnosis.Report) error { return markdown.Write(w, report) }}
}

func newJSON(w io.Writer, _ terminal.Screen) Renderer {
	return steps{finish: func(report *diagnosis.Report) error {
		document, err := safejson.Marshal(report, "  ")
		if err == nil {
			_, err = w.Write(document)
		}
		return err
	}}
}

func newHTML(w io.Writer, _ terminal.Screen) Renderer {
	page := &htmlreport.Page{}
	return steps{add: page.Add, finish: func(report *diagnosis.Report) error { return page.Write(w, report) }}
}
