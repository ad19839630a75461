package input

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode converts text that begins with a byte-order mark, as PowerShell's UTF-16 does, to UTF-8.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// IsBinary judges a file by its head.
func IsBinary(head []byte) bool {
	// A file is not text if more than one byte in oddShare is odd.
	const oddShare = 8
	head = bytes.TrimLeft(head, "\x00") // a log that was truncated in place may begin with zeros
	odd := 0
	for _, r := range string(head) {
		isLayout := strings.ContainsRune("\n\t\r\x1b", r)
		if r == utf8.RuneError || r < ' ' && !isLayout {
			odd++
		}
	}
	return odd*oddShare > len(head)
}
