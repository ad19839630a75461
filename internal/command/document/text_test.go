package document

import "testing"

func TestLogTextStaysTextAndMentionsNobody(t *testing.T) {
	for given, want := range map[string]string{
		"kube-scheduler took 1.5 s (etcd's disk).": "kube-scheduler took 1.5 s (etcd's disk).",
		"from @alice, see #12":                     "from `@alice`, see `#12`",
		"[a](http://b) <img src=x> *c* :smile:":    "`[a](http://b`) `<img` `src=x>` `*c*` `:smile`:",
		"a|b `c`\n# d":                             "`a¦b` `'c'\\n#` d",
		":100: at 10:00:05":                        "`:100`: at 10:00:05",
		"1. first":                                 "`1`. first",
		"www.example.com (a.log:7)":                "`www.example.com` (`a.log:7`)",
	} {
		if got := safeMarkdown(given); got != want {
			t.Errorf("%q gives %q, want %q", given, got, want)
		}
	}
}
