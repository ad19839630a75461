package document

import (
	"regexp"
	"strings"

	"github.com/hindspan/hindspan/internal/command/terminal"
)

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
