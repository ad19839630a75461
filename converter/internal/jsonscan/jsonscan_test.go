package jsonscan

import (
	"encoding/json"
	"testing"
	"unicode/utf8"
)

// On valid JSON the scanner must agree with encoding/json; on anything else it must only stay in bounds.
func FuzzScan(f *testing.F) {
	for _, seed := range []string{`{"a":"b\n\u00b5\ud83d\ude00\\","c":[1,{"d":"}"}],"e":null}`, `{"a":"cut`, `{"a"x`, `{ }`, `{"a":1,"b":{"c":[`} {
		f.Add(seed[1:])
	}
	f.Fuzz(func(t *testing.T, rest string) {
		text := "{" + rest
		members, n, how := Scan(text, nil)
		got := map[string]Member{}
		for _, m := range members {
			m.Partial()
			got[Unescape(m.Key)] = m
		}
		if n > len(text) {
			t.Fatalf("read %d of %d bytes", n, len(text))
		}
		var want map[string]json.RawMessage
		if json.Unmarshal([]byte(text), &want) != nil || !utf8.ValidString(text) || how == Broken && len(text) > 2*maxNesting {
			return
		}
		if how != Closed {
			t.Fatalf("stopped with %d", how)
		}
		for key, raw := range want {
			var decoded string
			isString := json.Unmarshal(raw, &decoded) == nil && raw[0] == '"'
			if m := got[key]; !hasReplacement(key+decoded) && (m.Raw != string(raw) || isString && m.Text() != decoded) {
				t.Fatalf("%q is %q, want %s", key, m.Raw, raw)
			}
		}
	})
}

// hasReplacement reports text with a lone surrogate, which we leave escaped.
func hasReplacement(text string) bool {
	for _, r := range text {
		if r == utf8.RuneError {
			return true
		}
	}
	return false
}
