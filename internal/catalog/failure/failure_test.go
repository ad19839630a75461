package failure

import (
	"strings"
	"testing"
)

func TestAMessageThatQuotesAnotherHasTheOuterKind(t *testing.T) {
	for message, want := range map[string]Kind{
		`failed calling webhook "a": context deadline exceeded`:          Webhook,
		`admission webhook "a" denied the request: database is locked`:   Rejected,
		"etcdserver: mvcc: database space exceeded":                      NoSpace,
		"etcdserver: request timed out":                                  EtcdTimeout,
		"etcdserver: mvcc: required revision has been compacted":         EtcdOther,
		"Timeout: Too large resource version: 9, current: 7":             CacheNotReady,
		"dial tcp: certificate has expired or is not yet valid: expired": Certificate,
		"all is well": Other,
	} {
		if got := Of(message); got != want {
			t.Errorf("%q is %q, want %q", message, got, want)
		}
	}
}

func TestAFaultIsFoundInsideAnotherFailure(t *testing.T) {
	if got := Read(`failed calling webhook "a": certificate signed by unknown authority`).Fault; got != Certificate {
		t.Errorf("got %q", got)
	}
}

func TestNoPhraseIsHiddenByAnEarlierOne(t *testing.T) {
	for _, phrase := range phrases {
		if got := Of(phrase.text + " " + phrase.onlyBeside); got != phrase.kind {
			t.Errorf("%q is %q, but its row says %q", phrase.text, got, phrase.kind)
		}
	}
}

func TestThePhrasesOfAMessageMeanWhatItDoes(t *testing.T) {
	for _, first := range phrases {
		for _, second := range phrases {
			message := "a " + first.text + " b " + second.text + " c"
			if got, want := Read(strings.Join(Phrases(message), ", ")), Read(message); got != want {
				t.Fatalf("%q means %v, and its phrases %v", message, want, got)
			}
		}
	}
}

func TestCommonWordsCountOnlyBesideTheirPhrase(t *testing.T) {
	if got := Read("revision 7 is before the compaction"); got != (Meaning{}) {
		t.Errorf("got %v", got)
	}
	if got := Read("certificate has expired or is not yet valid: current time A is before B"); !got.Marks.Has(NotValidYet) {
		t.Errorf("got %v", got)
	}
}

func TestAShortenedMessageKeepsItsKind(t *testing.T) {
	message := strings.Repeat("long ", 100) + "no space left on device"
	if short := Shorten(message, 50); len(short) > 100 || Of(short) != Disk {
		t.Errorf("got %q", short)
	}
}
