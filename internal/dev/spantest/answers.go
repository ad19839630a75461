package spantest

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Fixture is a log, or a recording's logs, with the right answers.
type Fixture struct {
	Name string
	// Logs are the etcd and API server logs. Audit is the audit log, or "".
	Logs  []string
	Audit string

	Roots []struct {
		Service, Name string
		LogID         string `json:"log_id"`
		Start         time.Time
		Duration      int64 `json:"duration_ns"`
		Nested, Steps int
		StepEnds      []NamedNumber `json:"step_ends"`
		StepDurations []NamedNumber `json:"step_durations"`
	}
	// Optional lists the ids of cut records that may or may not be kept.
	Optional []string
	Joins    []struct {
		LogID   string `json:"log_id"`
		AuditID string `json:"audit_id"`
		// Logged is set when the request has a block.
		Logged bool
	}
	Nested []struct {
		AuditID    string `json:"audit_id"`
		Name       string
		Start, End int64
	}
	Faults []Fault
	// Report is what a case's report must say, or nil.
	Report *Expectation
}

// Fault is one that was injected.
type Fault struct {
	Cause, Culprit string
	Start, End     int64
	// Also lists its symptoms, Innocent those who must not be blamed, and Enough the sets of files that can tell.
	Also, Innocent, Enough Names
}

// Names is a list, which JSON may give as a single string.
type Names []string

// UnmarshalJSON reads either.
func (n *Names) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		text = []byte("[" + string(text) + "]")
	}
	return json.Unmarshal(text, (*[]string)(n))
}

// Expectation is what a report must and must not say. A field that is nil asks nothing.
type Expectation struct {
	ActionNeeded *bool `json:"action_needed"`
	Failed       *int
	// One of Status and one of Causes must be given.
	Status, Causes  []string
	AllCauses       []string `json:"all_causes"`
	Never, Mentions []string
	NeverMentions   []string `json:"never_mentions"`
}

// NamedNumber is a step's name with a time or a duration.
type NamedNumber struct {
	Name   string
	Number int64
}

// UnmarshalJSON reads ["name", number].
func (n *NamedNumber) UnmarshalJSON(text []byte) error {
	var pair [2]json.RawMessage
	if err := json.Unmarshal(text, &pair); err != nil {
		return err
	}
	return errors.Join(json.Unmarshal(pair[0], &n.Name), json.Unmarshal(pair[1], &n.Number))
}

// Load reads a recording's folder, or a log with its answer beside it.
func Load(t Reporter, path string) *Fixture {
	t.Helper()
	f, answer := &Fixture{Logs: []string{path}}, strings.TrimSuffix(path, ".log")+".json"
	if !strings.HasSuffix(path, ".log") {
		f.Logs, answer = glob(filepath.Join(path, "*.log")), filepath.Join(path, "expected.json")
		if _, err := os.Stat(filepath.Join(path, "audit.log.gz")); err == nil {
			f.Audit = filepath.Join(path, "audit.log.gz")
		}
	}
	if err := json.Unmarshal([]byte(Read(t, answer)), f); err != nil {
		t.Fatalf("%s: %v", answer, err)
	}
	f.Name = filepath.Base(path)
	return f
}

func glob(pattern string) []string {
	found, _ := filepath.Glob(pattern) // the patterns are well formed
	return found
}

// Recordings returns the folders of all recordings.
func Recordings() []string { return glob(Recording("*")) }

// Incidents returns the folders of all incidents.
func Incidents() []string { return glob(Incident("*")) }

// Case returns one of the made-up logs.
func Case(name string) string { return Path("testdata", "cases", name+".log") }

// Incident returns the folder of an incident, or a file in it.
func Incident(parts ...string) string {
	return Path(append([]string{"testdata", "incidents"}, parts...)...)
}

// Cases returns the made-up logs.
func Cases() []string { return glob(Path("testdata", "cases", "*.log")) }

// Samples returns the logs from other people's clusters, which are not in the repository and may be absent.
func Samples() []string { return glob(Path("..", "shared", "samples", "*.log")) }
