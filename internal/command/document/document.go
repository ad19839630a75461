// Package document holds what a command has to say, apart from how it is drawn.
//
// A command builds one [Document] of headings, paragraphs, lists and tables. The terminal, Markdown
// and the HTML page each only draw it, so they cannot drift apart, and a new column is one change in
// the code that builds its table. All text in a document is untrusted, since it may quote a log. Each
// way of drawing makes it safe for its own medium.
package document

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/words"
)

// Document is blocks in order.
type Document []Block

// Block is one part of a document. Its JSON form is what the HTML page draws.
type Block struct {
	Kind Kind `json:"kind"`
	// Label leads a paragraph or a list, and is a table's title.
	Label string `json:"label,omitempty"`
	Text  string `json:"text,omitempty"`
	Items []Item `json:"items,omitempty"`
	// Columns and Rows make a table.
	Columns []Column   `json:"columns,omitempty"`
	Rows    [][]string `json:"rows,omitempty"`
	Tone    Tone       `json:"tone,omitempty"`
}

// Kind says what a block is.
type Kind string

// The kinds. A field is a labelled list under a heading.
const (
	KindHeading   Kind = "heading"
	KindParagraph Kind = "paragraph"
	KindField     Kind = "field"
	KindTable     Kind = "table"
	// KindCode is lines that are to be copied as they are.
	KindCode Kind = "code"
)

// Tone says how much a block stands out.
type Tone string

// The tones.
const (
	Strong Tone = "strong"
	Alarm  Tone = "alarm"
	Faint  Tone = "faint"
)

// Item is one entry of a field, with the record that shows it.
type Item = diagnosis.Evidence

// withPlace words an item with its place.
func withPlace(i Item) string {
	var place []string
	if i.File != "" {
		place = append(place, strings.TrimSuffix(fmt.Sprintf("%s:%d", i.File, i.Line), ":0")) // a reply of Prometheus has no lines
	}
	if i.TraceID != "" {
		place = append(place, "trace "+i.TraceID)
	}
	if len(place) == 0 {
		return i.Text
	}
	return i.Text + " (" + strings.Join(place, ", ") + ")"
}

// Column heads one column of a table.
type Column struct {
	Title    string `json:"title"`
	IsNumber bool   `json:"number,omitempty"`
}

// Heading adds a heading.
func (d *Document) Heading(text string) { *d = append(*d, Block{Kind: KindHeading, Text: text}) }

// Paragraph adds a paragraph, unless its text is empty. The label and the tone may be empty.
func (d *Document) Paragraph(tone Tone, label, text string) {
	if text != "" {
		*d = append(*d, Block{Kind: KindParagraph, Tone: tone, Label: label, Text: text})
	}
}

// Code adds some lines with a sentence before them, unless there are none. They must hold no text from a log that was not checked.
func (d *Document) Code(lead, lines string) {
	if lines != "" {
		d.Paragraph("", "", lead)
		*d = append(*d, Block{Kind: KindCode, Text: lines})
	}
}

// Field adds a labelled list, unless it has no text.
func (d *Document) Field(label string, texts ...string) {
	var items []Item
	for _, text := range texts {
		if text != "" {
			items = append(items, Item{Text: text})
		}
	}
	d.Items(label, items)
}

// Items is like Field, for entries that have places.
func (d *Document) Items(label string, items []Item) {
	if len(items) > 0 {
		*d = append(*d, Block{Kind: KindField, Label: label, Items: items})
	}
}

// Cell says how to head and fill one column of a table whose rows are of type R.
type Cell[R any] struct {
	Column
	of func(R) string
}

// Words makes a column of text.
func Words[R any](title string, of func(R) string) Cell[R] { return Cell[R]{Column{title, false}, of} }

// Figure makes a column of numbers, which are aligned to the right.
func Figure[R any](title string, of func(R) string) Cell[R] { return Cell[R]{Column{title, true}, of} }

// Count makes a column of whole numbers.
func Count[R any](title string, of func(R) int) Cell[R] {
	return Figure(title, func(row R) string { return words.Number(of(row)) })
}

// AddTable adds a table, unless it has no rows. It leaves out the columns that are empty throughout.
func AddTable[R any](d *Document, title string, rows []R, cells ...Cell[R]) {
	if len(rows) == 0 {
		return
	}
	b := Block{Kind: KindTable, Label: title, Rows: make([][]string, len(rows))}
	for _, cell := range cells {
		if !slices.ContainsFunc(rows, func(row R) bool { return cell.of(row) != "" }) {
			continue
		}
		b.Columns = append(b.Columns, cell.Column)
		for n, row := range rows {
			b.Rows[n] = append(b.Rows[n], cell.of(row))
		}
	}
	*d = append(*d, b)
}

// First returns at most so many of some rows.
func First[R any](rows []R, most int) []R { return rows[:min(len(rows), most)] }
