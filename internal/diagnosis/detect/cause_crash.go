package detect

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// crash has no detect. An exit is first offered to the incidents before it, as their damage.
var crash = detector{title: "Crash", isInside: true, ofDamage: (*Episode).blameProcess}

func (e *Episode) blameProcess(end *fact.Fact) *hypothesis {
	h := stated(high, "")
	h.Culprit, h.Signs, h.SignName = cmp.Or(end.Subject, end.Actor()), list{end}, "crash"
	h.Advice = "Read the end of that run's log, with " + e.howToRead(end.Service) + "."
	h.Stands = end.Signal == evidence.CrashLooping
	switch {
	case fact.IsLastWord(end):
		h.Summary = end.Actor() + " crashed: " + strings.TrimSuffix(end.Message, ".") + "."
		h.Advice = "The lines just above this one in its log lead up to it. Search the release notes and the issues of its version for these words."
		h.Cite(end, "its last words: "+end.Message)
	case end.Signal == evidence.CrashLooping:
		h.Summary, h.Signs = "The pod keeps exiting, and the kubelet waits longer and longer to start it again.", nil
		h.Cite(end, fmt.Sprintf("it is in CrashLoopBackOff after %s", words.Count(end.Amount, "restart")))
	case end.Signal == evidence.StartTimedOut:
		h.Title, h.Summary, h.SignName = "Start timed out", "systemd ended it, because its start took too long.", "failed start"
		h.Cite(end, "systemd timed its start out")
	case end.Signal == evidence.Exited && end.Amount != 0:
		h.Confidence, h.Summary = medium, fmt.Sprintf("It exited with code %d, and these logs do not say why.", end.Amount)
		h.Cite(end, fmt.Sprintf("it exited with code %d", end.Amount))
	default:
		return nil
	}
	return h
}
