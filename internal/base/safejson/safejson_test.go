package safejson

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
)

func TestEveryUnsafeCharacterIsEscapedAndReadsBack(t *testing.T) {
	escaped := 0
	for r := range rune(unicode.MaxRune) {
		if !isUnsafe(r) {
			continue
		}
		escaped++
		text := "27µs " + string(r)
		document := Escape([]byte(`"` + text + `"`))
		var back string
		if err := json.Unmarshal(document, &back); err != nil || back != text || strings.ContainsRune(string(document), r) {
			t.Errorf("%U became %q, which reads back as %q (%v)", r, document, back, err)
		}
	}
	const del, c1, bidirectional, lineBreaks = 1, 32, 12, 2
	if want := del + c1 + bidirectional + lineBreaks; escaped != want {
		t.Errorf("%d characters are escaped, want %d", escaped, want)
	}
}
