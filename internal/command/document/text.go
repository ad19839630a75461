package document

import (
	"fmt"
	"strings"

	"github.com/hindspan/hindspan/internal/base/terminal"
)

const (
	// widest keeps a line readable on a very wide screen.
	widest = 110
	// labelWidth is the room for a field's label, with its indent.
	labelWidth = 12
)

var styles = map[Tone]terminal.Style{Strong: terminal.Bold, Alarm: terminal.Bold + ";" + terminal.Red, Faint: terminal.Dim}

type textWriter struct {
	strings.Builder
	screen terminal.Screen
}

// Text draws the document for a terminal.
func (d Document) Text(screen terminal.Screen) string {
	screen.Width = min(screen.Width, widest)
	w := &textWriter{screen: screen}
	for n, b := range d {
		beginsPart := b.Kind == KindHeading || b.Kind == KindTable && (n == 0 || d[n-1].Kind != KindHeading)
		followsPart := b.Kind == KindParagraph && n > 0 && (d[n-1].Kind == KindTable || d[n-1].Kind == KindField)
		if n > 0 && (beginsPart || followsPart) {
			w.WriteByte('\n')
		}
		w.block(&b)
	}
	return w.String()
}

func (w *textWriter) block(b *Block) {
	switch b.Kind {
	case KindHeading:
		w.wrap(terminal.Bold, "", b.Text)
	case KindParagraph:
		w.wrap(styles[b.Tone], strings.TrimPrefix(b.Label+": ", ": "), b.Text)
	case KindCode:
		w.WriteString("\n" + b.Text)
	case KindField:
		label := b.Label
		for _, item := range b.Items {
			lead := fmt.Sprintf("  %-*s", labelWidth-2, label)
			if len(b.Items) > 1 {
				lead += "- "
			}
			w.wrap("", lead, withPlace(item))
			label = ""
		}
	case KindTable:
		if b.Label != "" {
			w.wrap(terminal.Bold, "", b.Label)
		}
		w.table(b)
	}
}

func (w *textWriter) wrap(style terminal.Style, lead, text string) {
	wrapped := strings.TrimSuffix(terminal.Wrap(lead, terminal.Safe(text), w.screen.Width), "\n")
	w.WriteString(w.screen.Paint(style, wrapped) + "\n")
}

// table lines up its columns. A last column of text is wrapped, if that leaves it enough room.
func (w *textWriter) table(b *Block) {
	const leastRoom = 30
	var titles []string
	for _, column := range b.Columns {
		titles = append(titles, column.Title)
	}
	rows := append([][]string{titles}, b.Rows...)
	widths := make([]int, len(titles))
	for _, cells := range rows {
		for n, cell := range cells {
			widths[n] = max(widths[n], terminal.Width(terminal.Safe(cell)))
		}
	}
	last := len(titles) - 1
	for r, cells := range rows {
		lead := "  "
		for n, cell := range cells[:last] {
			lead += pad(terminal.Safe(cell), widths[n], b.Columns[n].IsNumber) + "  "
		}
		style := map[bool]terminal.Style{true: terminal.Dim}[r == 0]
		if !b.Columns[last].IsNumber && cells[last] != "" && w.screen.Width-terminal.Width(lead) >= leastRoom {
			w.wrap(style, lead, cells[last])
			continue
		}
		line := strings.TrimRight(lead+pad(terminal.Safe(cells[last]), widths[last], b.Columns[last].IsNumber), " ")
		if w.screen.Interactive {
			line = terminal.Clip(line, w.screen.Width)
		}
		w.WriteString(w.screen.Paint(style, line) + "\n")
	}
}

func pad(text string, width int, toRight bool) string {
	spaces := strings.Repeat(" ", width-terminal.Width(text))
	if toRight {
		return spaces + text
	}
	return text + spaces
}
