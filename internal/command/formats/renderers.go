package formats

import (
	"context"
	"io"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/exporter"
	"github.com/hindspan/hindspan/internal/base/safejson"
	"github.com/hindspan/hindspan/internal/command/document"
	"github.com/hindspan/hindspan/internal/command/profile"
	"github.com/hindspan/hindspan/internal/command/terminal"
	"github.com/hindspan/hindspan/internal/command/waterfall"
)

// steps makes a Renderer of two functions. finish may be nil.
type steps struct {
	add    func(context.Context, ptrace.Traces) error
	finish func() error
}

func (s steps) Add(ctx context.Context, traces ptrace.Traces) error { return s.add(ctx, traces) }

func (s steps) Finish() error {
	if s.finish == nil {
		return nil
	}
	return s.finish()
}

func newTree(w io.Writer, screen terminal.Screen) Renderer {
	return steps{add: waterfall.New(w, screen).Export}
}

func newJSONLines(w io.Writer, _ terminal.Screen) Renderer { return spanFile(exporter.NewJSONLines(w)) }

func newProto(w io.Writer, _ terminal.Screen) Renderer { return spanFile(exporter.NewProto(w)) }

func spanFile(file *exporter.File) Renderer { return steps{file.Export, file.Close} }

func newProfile(w io.Writer, _ terminal.Screen) Renderer {
	p := &profile.Profile{}
	return steps{p.Add, func() error { return p.Write(w) }}
}

// Write writes a command's result in the format json, markdown or text. Only the last two ask for its words.
func Write[Result any](w io.Writer, f *Format, result Result, words func() document.Document) error {
	switch f.Name {
	case "json":
		text, err := safejson.Marshal(result, "  ")
		if err == nil {
			_, err = w.Write(text)
		}
		return err
	case "markdown":
		return words().WriteMarkdown(w)
	}
	return words().WriteText(w, terminal.Of(w))
}
