// Package safejson makes JSON safe to print. JSON itself escapes only the
// controls of ASCII, but others can steer a terminal or reorder a line too.
//
// Those are spelt out as escapes after encoding, so the document's value stays the same.
package safejson

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode"
	"unicode/utf8"
)

// firstBytes holds the first byte, in UTF-8, of every character that is escaped.
const firstBytes = "\x7f\xc2\xd8\xe2"

func isUnsafe(r rune) bool {
	const del = 0x7f
	return r >= del && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Escape spells out DEL, the C1 controls, the bidirectional controls and the
// Unicode line breaks in a JSON document. They can only be in its strings, so its value stays the same.
func Escape(document []byte) []byte {
	if !needsEscaping(document) {
		return document
	}
	escaped := make([]byte, 0, len(document))
	for len(document) > 0 {
		r, size := utf8.DecodeRune(document)
		if isUnsafe(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = append(escaped, document[:size]...)
		}
		document = document[size:]
	}
	return escaped
}

// needsEscaping searches by first byte, which is far quicker than decoding every character.
func needsEscaping(document []byte) bool {
	for _, first := range []byte(firstBytes) {
		rest := document
		for at := bytes.IndexByte(rest, first); at >= 0; at = bytes.IndexByte(rest, first) {
			if r, _ := utf8.DecodeRune(rest[at:]); isUnsafe(r) {
				return true
			}
			rest = rest[at+1:]
		}
	}
	return false
}

// Marshal encodes a value with the given indentation, and ends it with a line break.
func Marshal[T any](value T, indent string) ([]byte, error) {
	var document bytes.Buffer
	encoder := json.NewEncoder(&document)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	return Escape(document.Bytes()), err
}
