// Package terminal prepares text for people: it makes text from logs safe to
// print, and fits it to a width.
//
// A log can hold control sequences that would steer the terminal. All text from logs goes through Safe before it
// is printed.
package terminal

import (
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
	"github.com/mitchellh/go-wordwrap"
	"golang.org/x/term"
)

// Screen describes where text is going.
type Screen struct {
	Interactive, Colour bool
	Width               int
}

// Typed reports whether a reader is a terminal's keyboard.
func Typed(r io.Reader) bool {
	file, ok := r.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Of describes the screen behind a writer. A file or pipe has a fixed width, so that output is the same everywhere.
func Of(w io.Writer) Screen {
	s := Screen{Width: 100}
	if file, ok := w.(interface{ Fd() uintptr }); ok && term.IsTerminal(int(file.Fd())) {
		s.Interactive, s.Colour = true, os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			s.Width = max(width, 40)
		}
	}
	return s
}

// Style is an ANSI graphic rendition.
type Style string

// The styles.
const (
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Yellow Style = "33"
	Blue   Style = "34"
	Cyan   Style = "36"
)

// Paint styles text if the screen has colour.
func (s Screen) Paint(style Style, text string) string {
	if !s.Colour || style == "" || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Safe spells out the characters that could steer a terminal or reorder a line.
func Safe(text string) string {
	unsafe := func(r rune) bool { return !unicode.IsPrint(r) }
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if unsafe(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Quote makes text one word for a POSIX shell.
func Quote(text string) string {
	if text != "" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:=+") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// cells measures text the same way whatever the locale.
var cells = &runewidth.Condition{StrictEmojiNeutral: true}

// Width is the number of columns that text takes.
func Width(text string) int { return cells.StringWidth(text) }

// Clip cuts text to a width.
func Clip(text string, width int) string { return cells.Truncate(text, max(width, 1), "…") }

// Fit cuts or pads text to exactly a width.
func Fit(text string, width int) string { return cells.FillRight(Clip(text, width), width) }

// Wrap breaks text at spaces. The first line starts with lead, and the others are indented to match.
func Wrap(lead, text string, width int) string {
	indent := Width(lead)
	wrapped := wordwrap.WrapString(text, uint(max(width-indent, 1)))
	return lead + strings.ReplaceAll(wrapped, "\n", "\n"+strings.Repeat(" ", indent)) + "\n"
}
