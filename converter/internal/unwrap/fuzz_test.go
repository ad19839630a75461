package unwrap

import (
	"strings"
	"testing"
)

func FuzzWrappers(f *testing.F) {
	for _, seed := range []string{`Apr  9 08:15:21 cp k3s[1]: msg="Trace[1]: \"a\"" x=y`, `a.log:1:2024-01-01T00:00:00Z stderr P {"a`, `x,"Trace[1]: ""a""",y`,
		"==> etcd [1] <==", "\x1b[1mpods/a_b_c/d/0.log.1\x1b[K", strings.Repeat(strings.Repeat("é", 50)+"\nx\n", 3)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		at, _ := Find(text)
		new(Wrapping).ReadPrefix(text[:at])
		Quoted(text, at)
		Heading(text)
		CRI(text)
		PathLabels(text)
		StripPrefix(text, text[:at])
		if NextRecord(text) > len(text) || LastBreak(text) > len(text) {
			t.Fatal("an index is out of bounds")
		}
		if cleaned := Clean(text + "\n"); !strings.Contains(text, "\r") && strings.Count(cleaned, "\n") != strings.Count(text, "\n")+1 {
			t.Fatalf("line numbers moved in %q", cleaned)
		}
	})
}
