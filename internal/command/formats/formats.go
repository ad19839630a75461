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
	// Export takes some whole traces.
	Export(context.Context, ptrace.Traces) error
	// Close writes what is still held.
	Close() error
}

// Format is one row of the table.
type Format struct {
	// Command is the command that writes the format, and Name the value of its --format.
	Command, Name string
	// Ending, if set, chooses the format for an output whose name ends so.
	Ending string
	// NotForTerminal, if set, says why the format is refused on a terminal.
	NotForTerminal string
	// DefaultOnlyOnTerminal leaves the default to the next row, unless the output is a terminal.
	DefaultOnlyOnTerminal bool
	// Explains is set if the format needs the diagnosis on the spans.
	Explains bool
	// IsGzipped is set if the format is compressed by its nature, so that a name ending in .gz must not compress it again.
	IsGzipped bool
	// ShowsNotices is set if the output has the notices on the input, which the closing summary then need not repeat.
	ShowsNotices bool
	// New is nil but for the formats of spans. [Write] serves the others.
	New func(io.Writer) Renderer
}

// table has each command's default first.
var table = []Format{
	{Command: "convert", Name: "tree", DefaultOnlyOnTerminal: true, New: newTree},
	{Command: "convert", Name: "jsonl", Ending: ".jsonl", New: newJSONLines},
	{Command: "convert", Name: "proto", Ending: ".pb", NotForTerminal: "is binary", New: newProto},
	{Command: "convert", Name: "pprof", Ending: ".pprof", NotForTerminal: "is binary", Explains: true, IsGzipped: true, New: newProfile},
	{Command: "report", Name: "text", ShowsNotices: true},
	{Command: "report", Name: "markdown", Ending: ".md"},
	{Command: "report", Name: "json", Ending: ".json"},
	{Command: "report", Name: "html", Ending: ".html", NotForTerminal: "is for a browser"},
	{Command: "inspect", Name: "text"},
	{Command: "inspect", Name: "json", Ending: ".json"},
	{Command: "top", Name: "text"},
	{Command: "top", Name: "markdown", Ending: ".md"},
	{Command: "top", Name: "json", Ending: ".json"},
	{Command: "compare", Name: "text"},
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
	onTerminal, elsewhere := s.Default(true), s.Default(false)
	var defaults []string
	for _, f := range s {
		if f.Ending != "" && f.Name != elsewhere.Name {
			defaults = append(defaults, f.Name+" for -o *"+f.Ending)
		}
	}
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

// Default returns the format for when nothing chooses one.
func (s Set) Default(isTerminal bool) *Format {
	if s[0].DefaultOnlyOnTerminal && !isTerminal {
		return &s[1]
	}
	return &s[0]
}

func newTree(w io.Writer) Renderer { return newWaterfall(w, terminal.Of(w)) }

func newJSONLines(w io.Writer) Renderer { return exporter.NewJSONLines(w) }

func newProto(w io.Writer) Renderer { return exporter.NewProto(w) }

// Write writes a command's result in the format json, markdown or text. Only the last two ask for its words.
func Write[Result any](w io.Writer, f *Format, result Result, words func() document.Document) (err error) {
	switch f.Name {
	case "json":
		var text []byte
		if text, err = safejson.Marshal(result, "  "); err == nil {
			_, err = w.Write(text)
		}
	case "markdown":
		_, err = io.WriteString(w, words().Markdown())
	default:
		_, err = io.WriteString(w, words().Text(terminal.Of(w)))
	}
	return err
}
