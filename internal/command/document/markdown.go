package document

import (
	"fmt"
	"io"
	"strconv"
	"strings"
)

// WriteMarkdown draws the document for an issue or a postmortem.
func (d Document) WriteMarkdown(out io.Writer) error {
	var w strings.Builder
	for n, b := range d {
		if n > 0 && (b.Kind != KindField || d[n-1].Kind != KindField) {
			w.WriteByte('\n')
		}
		switch b.Kind {
		case KindHeading:
			number, title, isNumbered := strings.Cut(b.Text, ". ")
			if _, err := strconv.Atoi(number); !isNumbered || err != nil {
				fmt.Fprintf(&w, "### %s\n", safeMarkdown(b.Text))
			} else {
				fmt.Fprintf(&w, "### %s. %s\n", number, safeMarkdown(title))
			}
		case KindParagraph:
			fmt.Fprintf(&w, "%s%s\n", markdownLabel(b.Label), safeMarkdown(b.Text))
		case KindField:
			writeMarkdownField(&w, &b)
		case KindTable:
			writeMarkdownTable(&w, &b)
		}
	}
	_, err := io.WriteString(out, w.String())
	return err
}

func markdownLabel(label string) string {
	if label == "" {
		return ""
	}
	return "**" + safeMarkdown(label) + ":** "
}

func writeMarkdownField(w *strings.Builder, b *Block) {
	if len(b.Items) == 1 {
		fmt.Fprintf(w, "- %s%s\n", markdownLabel(b.Label), safeMarkdown(b.Items[0].String()))
		return
	}
	lead := "- "
	if b.Label != "" {
		fmt.Fprintf(w, "- %s\n", strings.TrimSpace(markdownLabel(b.Label)))
		lead = "  - "
	}
	for _, item := range b.Items {
		fmt.Fprintf(w, "%s%s\n", lead, safeMarkdown(item.String()))
	}
}

func writeMarkdownTable(w *strings.Builder, b *Block) {
	if b.Label != "" {
		fmt.Fprintf(w, "### %s\n\n", safeMarkdown(b.Label))
	}
	titles, rule := "|", "|"
	for _, column := range b.Columns {
		titles += " " + safeMarkdown(column.Title) + " |"
		if rule += "---"; column.IsNumber {
			rule += ":"
		}
		rule += "|"
	}
	fmt.Fprintf(w, "%s\n%s\n", titles, rule)
	for _, cells := range b.Rows {
		for _, cell := range cells {
			fmt.Fprintf(w, "| %s ", safeMarkdown(cell))
		}
		w.WriteString("|\n")
	}
}
