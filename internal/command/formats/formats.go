// Package formats holds the one table of output formats. docs/development.md says how to add one.
//
// A row gives a format's name, its file endings, the commands that have it, and its writer. The help, the shell
// completion and the choice by file name are all worked out from the rows.
package formats

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/exporter"
	"github.com/hindspan/hindspan/internal/base/safejson"
	"github.com/hindspan/hindspan/internal/base/terminal"
	"github.com/hindspan/hindspan/internal/command/document"
)

// Renderer writes spans.
type Renderer interface {
	// Add takes some whole traces.
	Add(context.Context, ptrace.Traces) error
	Finish() error
}

// Format is one row of the table.
type Format struct {
	// Command is the command that writes the format, and Name the value of its --format.
	Command, Name string
	// Ending, if set, chooses the format for an output whose name ends so.
	Ending string
	// NotForTerminal, if set, says why the format is refused on a terminal.
	NotForTerminal string
	// DefaultOnTerminal and DefaultElsewhere choose the format when nothing else does.
	DefaultOnTerminal, DefaultElsewhere bool
	// Explains is set if the format needs the diagnosis on the spans.
	Explains bool
	// IsGzipped is set if the format is compressed by its nature, so that a name ending in .gz must not compress it again.
	IsGzipped bool
	// ShowsNotices is set if the output has the notices on the input, which the closing summary then need not repeat.
	ShowsNotices bool
	// New is nil but for the formats of spans. [Write] serves the others.
	New func(io.Writer, terminal.Screen) Renderer
}

var table = []Format{
	{Command: "convert", Name: "tree", DefaultOnTerminal: true, New: newTree},
	{Command: "convert", Name: "jsonl", Ending: ".jsonl", DefaultElsewhere: true, New: newJSONLines},
	{Command: "convert", Name: "proto", Ending: ".pb", NotForTerminal: "is binary", New: newProto},
	{Command: "convert", Name: "pprof", Ending: ".pprof", NotForTerminal: "is binary", Explains: true, IsGzipped: true, New: newProfile},
	{Command: "report", Name: "text", DefaultOnTerminal: true, DefaultElsewhere: true, ShowsNotices: true},
	{Command: "report", Name: "markdown", Ending: ".md"},
	{Command: "report", Name: "json", Ending: ".json"},
	{Command: "report", Name: "html", Ending: ".html", NotForTerminal: "is for a browser"},
	{Command: "inspect", Name: "text", DefaultOnTerminal: true, DefaultElsewhere: true},
	{Command: "inspect", Name: "json", Ending: ".json"},
	{Command: "top", Name: "text", DefaultOnTerminal: true, DefaultElsewhere: true},
	{Command: "top", Name: "markdown", Ending: ".md"},
	{Command: "top", Name: "json", Ending: ".json"},
	{Command: "compare", Name: "text", DefaultOnTerminal: true, DefaultElsewhere: true},
	{Command: "compare", Name: "markdown", Ending: ".md"},
	{Command: "compare", Name: "json", Ending: ".json"},
}

// Set is the formats of one command.
type Set []Format

// Of returns the formats of a command.
func Of(command string) Set {
	return slices.DeleteFunc(slices.Clone(table), func(f Format) bool { return f.Command != command })
}

// Names returns the values of --format.
func (s Set) Names() (names []string) {
	for _, f := range s {
		names = append(names, f.Name)
	}
	return names
}

func (s Set) list() string {
	names := s.Names()
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}

// Help describes --format.
func (s Set) Help() string {
	var defaults []string
	for _, f := range s {
		if f.Ending != "" && !f.DefaultElsewhere {
			defaults = append(defaults, f.Name+" for -o *"+f.Ending)
		}
	}
	onTerminal, elsewhere := s.Default(true), s.Default(false)
	if onTerminal.Name != elsewhere.Name {
		defaults = append(defaults, onTerminal.Name+" on a terminal")
	}
	return fmt.Sprintf("%s (default: %s, else %s)", s.list(), strings.Join(defaults, ", "), elsewhere.Name)
}

// Chosen returns the format with a name, or without a name the one for an output's ending. It returns nil if neither chooses.
func (s Set) Chosen(name, ending string) (*Format, error) {
	for i, f := range s {
		byEnding := name == "" && ending != "" && f.Ending == ending
		if f.Name == name || byEnding {
			return &s[i], nil
		}
	}
	if name != "" {
		return nil, fmt.Errorf("unknown format %q: use %s", name, s.list())
	}
	return nil, s.refuseForeign(ending)
}

// refuseForeign fails for an ending that names another command's format, since the file would not be what its name says.
func (s Set) refuseForeign(ending string) error {
	if ending == ".json" && slices.Contains(s.Names(), "jsonl") {
		return nil // the Collector gives its JSON Lines this ending too
	}
	for _, f := range table {
		if ending != "" && f.Ending == ending {
			return fmt.Errorf("%s writes no %s files, but %s does; to write another format under this name, add --format %s",
				s[0].Command, ending, f.Command, s.list())
		}
	}
	return nil
}

// Default returns the format for an output that is a terminal, or is not.
func (s Set) Default(isTerminal bool) *Format {
	return &s[slices.IndexFunc(s, func(f Format) bool {
		if isTerminal {
			return f.DefaultOnTerminal
		}
		return f.DefaultElsewhere
	})]
}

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
	return steps{add: newWaterfall(w, screen).Export}
}

func newJSONLines(w io.Writer, _ terminal.Screen) Renderer { return spanFile(exporter.NewJSONLines(w)) }

func newProto(w io.Writer, _ terminal.Screen) Renderer { return spanFile(exporter.NewProto(w)) }

func spanFile(file *exporter.File) Renderer { return steps{file.Export, file.Close} }

func newProfile(w io.Writer, _ terminal.Screen) Renderer {
	p := &Profile{}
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
