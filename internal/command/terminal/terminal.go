// Package terminal prepares text for people: it makes text from logs safe to
// print, fits it to a width, and scales numbers.
package terminal

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/mattn/go-runewidth"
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
	var out strings.Builder
	out.WriteString(lead)
	indent := Width(lead)
	column := indent
	for word := range strings.FieldsSeq(text) {
		if column > indent && column+1+Width(word) > width {
			out.WriteString("\n" + strings.Repeat(" ", indent))
			column = indent
		} else if column > indent {
			out.WriteByte(' ')
			column++
		}
		out.WriteString(word)
		column += Width(word)
	}
	return out.String() + "\n"
}

// Duration words a length of time to about three digits.
func Duration(nanos int64) string {
	switch d := time.Duration(nanos); {
	case d < time.Millisecond:
		return fmt.Sprintf("%d µs", d.Microseconds())
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < 10*time.Second:
		return fmt.Sprintf("%.2f s", d.Seconds())
	case d < 10*time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 72*time.Hour:
		return fmt.Sprintf("%.1f h", d.Hours())
	default:
		return fmt.Sprintf("%.0f days", d.Hours()/24)
	}
}

// Bytes words a size in decimal units.
func Bytes(size int64) string {
	value, unit := float64(size), 0
	for ; value >= 1000 && unit < 4; unit++ {
		value /= 1000
	}
	if unit == 0 {
		return fmt.Sprintf("%d B", size)
	}
	return fmt.Sprintf("%.1f %cB", value, " kMGT"[unit])
}

// Number groups digits in thousands.
func Number[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Count words a number of things whose plural adds an s.
func Count[N int | int64](n N, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return Number(n) + " " + thing
}
