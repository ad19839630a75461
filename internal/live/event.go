package live

import (
	"strings"
	"time"

	"github.com/hindspan/hindspan/internal/base/words"
)

// Event is news of an incident that needs action.
type Event struct {
	Kind Kind
	Incident
	// IsFirst is set for the first news of an incident. That is its end if the logs were read late.
	IsFirst bool
}

// Kind says what the news is.
type Kind string

// The kinds.
const (
	Began Kind = "began"
	// Changed means that later evidence gave it another cause or culprit.
	Changed Kind = "changed"
	Ended   Kind = "ended"
	// Withdrawn is the end of one that later evidence showed to be harmless, or a part of another.
	Withdrawn Kind = "withdrawn"
	// Unfinished is the end of the input, with the incident not over.
	Unfinished Kind = "unfinished"
)

// String words the event in one line.
func (e Event) String() string {
	subject := "Incident " + e.ID
	if e.Cluster != "" {
		subject += " in " + e.Cluster
	}
	start, lasted := e.Start.Format(time.RFC3339), words.Duration(int64(e.End.Sub(e.Start)))
	harm := words.Harm{Requests: e.Requests, EtcdCalls: e.EtcdCalls, Failed: e.Failed, Worst: e.Worst}
	outcome := strings.TrimSuffix(e.Name+": "+harm.String(), ": ") + "."
	verdict := e.Verdict + " Confidence: " + string(e.Confidence) + ". Next: " + e.Next
	switch e.Kind {
	case Began:
		return subject + " began at " + start + ". " + verdict
	case Changed:
		return subject + " has a new diagnosis. " + verdict
	case Withdrawn:
		return subject + " is withdrawn: by later evidence it needs no action, or is part of another."
	case Unfinished:
		return subject + " was not over when the input ended. It began at " + start + ". " + outcome
	case Ended:
	}
	return subject + " ended. It began at " + start + " and lasted " + lasted + ". " + outcome
}
