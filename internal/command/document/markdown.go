package document

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/hindspan/hindspan/internal/base/terminal"
)

var headingNumber = regexp.MustCompile(`^\d+\. `)

// Markdown draws the document for an issue or a postmortem.
func (d Document) Markdown() string {
	var w strings.Builder
	for n, b := range d {
		if n > 0 && (b.Kind != KindField || d[n-1].Kind != KindField) {
			w.WriteByte('\n')
		}
		switch b.Kind {
		case KindHeading:
			number := headingNumber.FindString(b.Text)
			fmt.Fprintf(&w, "### %s%s\n", number, safeMarkdown(b.Text[len(number):]))
		case KindParagraph:
			fmt.Fprintf(&w, "%s%s\n", markdownLabel(b.Label), safeMarkdown(b.Text))
		case KindCode:
			fmt.Fprintf(&w, "```yaml\n%s```\n", b.Text)
		case KindField:
			writeMarkdownField(&w, &b)
		case KindTable:
			writeMarkdownTable(&w, &b)
		}
	}
	return w.String()
}

func markdownLabel(label string) string {
	if label == "" {
		return ""
	}
	return "**" + safeMarkdown(label) + ":** "
}

func writeMarkdownField(w *strings.Builder, b *Block) {
	if len(b.Items) == 1 {
		fmt.Fprintf(w, "- %s%s\n", markdownLabel(b.Label), safeMarkdown(withPlace(b.Items[0])))
		return
	}
	fmt.Fprintf(w, "- %s\n", strings.TrimSpace(markdownLabel(b.Label)))
	for _, item := range b.Items {
		fmt.Fprintf(w, "  - %s\n", safeMarkdown(withPlace(item)))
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

// The report's sentences quote logs, so none of them is trusted.

// harmless matches a word in which no dialect of Markdown finds markup, a link, a mention, an issue or an emoji.
var harmless = regexp.MustCompile(`^\(?([A-Za-z][A-Za-z']*(-[A-Za-z]+)*|p\d\d|\d([\d,.:]*\d)?%?|µs|\?)[).,;:]*$`)

// safeMarkdown returns a sentence with every other word in a code span, where nothing has any effect.
func safeMarkdown(sentence string) string {
	words := strings.Fields(terminal.Safe(sentence))
	for i, word := range words {
		if !harmless.MatchString(word) {
			words[i] = code(word)
		}
	}
	// A sentence that opens with a number and a dot would be a list.
	if len(words) > 0 && opensList.MatchString(words[0]) {
		words[0] = code(words[0])
	}
	return strings.Join(words, " ")
}

var opensList = regexp.MustCompile(`^\d+[.)]$`)

// code leaves a sentence's punctuation outside the span. A bar would end a table's cell even inside one, and a backtick the span itself.
func code(word string) string {
	inner := strings.TrimLeft(word, "(")
	before := word[:len(word)-len(inner)]
	trimmed := strings.TrimRight(inner, ").,;:")
	if trimmed == "" {
		return word
	}
	return before + "`" + lookAlikes.Replace(trimmed) + "`" + inner[len(trimmed):]
}

var lookAlikes = strings.NewReplacer("`", "'", "|", "¦")
