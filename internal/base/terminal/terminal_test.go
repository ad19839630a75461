package terminal

import "testing"

func TestTextStaysText(t *testing.T) {
	for _, c := range [][2]string{
		{Safe("a\x1b[2Jb\u202e\xff"), `a\x1b[2Jb\u202e` + "\uFFFD"},
		{Quote("a.log"), "a.log"}, {Quote("it's $HOME"), `'it'\''s $HOME'`}, {Quote(""), "''"},
		{Fit("世界世界", 5), "世界…"}, {Wrap("> ", "aa bb cc", 7), "> aa bb\n  cc\n"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
