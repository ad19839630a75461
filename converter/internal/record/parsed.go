package record

import "github.com/hindspan/hindspan/converter/internal/stamp"

// Component is the kind of program that a line shows itself to come from.
type Component uint8

// The components.
const (
	Unrecognised Component = iota
	Klog                   // some Kubernetes program
	APIServer
	AuditLog
	EtcdServer
	Kine
	// LastWriter is whichever program wrote the line before. A Go panic has nothing else to show whose it is.
	LastWriter
	// Host is k3s, RKE2 or k0s. Many programs log alike, so the line counts only if its writer's name or its Program shows that.
	Host
	Overseer // systemd, the kernel or Kubernetes' own objects, which tell of other programs
)

// IsStorage reports etcd and what stands in for it.
func (c Component) IsStorage() bool { return c == EtcdServer || c == Kine }

// FurthestOutOfOrder is how much older than the line above a line of the same log can be.
const FurthestOutOfOrder = 5 * stamp.Second

// Parsed is what one line of a log holds, apart from the lines of a block.
type Parsed struct {
	Component Component
	// Time is the line's own timestamp. Record.Start is on the same clock.
	Time   stamp.Time
	Record *Record
	// Beside is a signal that the line gives as well.
	Beside *Record
	// Counted is set for a line about a request.
	Counted *Counted
	// About is set for what a status says of one container, and then stands for the labels of the line.
	About *Labels
	// Identity holds what the line says about its writer, if anything.
	Identity *Identity
	// Program is set for a line that only one program writes.
	Program string
	// IsOfNamedOnly is set for a last word that counts only if a container, a unit or a file is named after a program of the control plane.
	IsOfNamedOnly bool
	// Flaw says why a record could not be used.
	Flaw Flaw
}

// ShowsOnlyTime reports a line that says nothing but that its log covers that time.
func (p *Parsed) ShowsOnlyTime() bool {
	return p.Record == nil && p.Beside == nil && p.Identity == nil && p.Flaw == NoFlaw
}

// DropEvidence removes what only a consumer of signals wants.
func (p *Parsed) DropEvidence() {
	if p.Component == Overseer {
		return // which shows where the control plane is
	}
	if p.Beside.isOnlyForDiagnosis() {
		p.Beside = nil
	}
	if p.Record.isOnlyForDiagnosis() {
		p.Record = nil
	}
}

// Flaw is a reason for skipping all or part of a record.
type Flaw uint8

// The flaws.
const (
	NoFlaw Flaw = iota
	CutRecord
	PartlyKept
	NoHeader
	BadValue
	NoYear
	TooLong
	TooManySteps
	TooDeep
	TooManyWrappers
	CloudAuditLog
	BadYAML
	UndatedCrash
	flawCount
)

// FlawTexts gives each flaw a code for programs, which must not change. Reason says what is wrong, and Advice what to do about it.
var FlawTexts = [flawCount]struct{ Code, Reason, Advice string }{
	CutRecord: {"cut", "record cut off before its name, start or duration",
		"export whole lines: journalctl --no-pager, or a redirect to a file instead of a copy from the screen. If it is a file's last line, the file was copied while that was being written, so delete the line"},
	PartlyKept: {"incomplete", "record is incomplete; the rest of it was kept",
		"export whole lines and blocks: grep for 'Trace\\[', not for a name, and use journalctl --no-pager"},
	NoHeader: {"no-header", "lines of a Trace block without its header",
		"export whole blocks: grep for 'Trace\\[', not for a step's name, and include the previous rotated file"},
	BadValue: {"bad-value", "record has a message, time or duration that cannot be read", "check that the line was not edited, and export times in ISO 8601"},
	NoYear: {"no-year", "klog line has no year, and nothing else in the input gives one",
		"export with kubectl logs --timestamps or journalctl -o short-iso, or add the etcd or audit log"},
	TooLong:         {"too-long", "record is longer than 4 MiB", "check that the file is a text log"},
	TooManySteps:    {"too-many-steps", "trace has more than 10,000 steps", "check that the log was not repeated or generated"},
	TooDeep:         {"too-deep", "trace is nested more than 64 deep", "check that the log was not repeated or generated"},
	TooManyWrappers: {"too-many-envelopes", "record is inside more than 12 envelopes", "extract the log lines first, for example with jq -r"},
	CloudAuditLog: {"cloud-audit-log", "entry of Google's Cloud Audit Logs, which do not say how long a request took",
		"turn on GKE's control-plane logs for the API server, and export those"},
	BadYAML:      {"bad-yaml", "pod, node or event whose YAML is cut or broken", "save it again with kubectl get -o yaml, redirected to a file"},
	UndatedCrash: {"undated-crash", "a program crashed, but nothing says when", "include the lines before the panic"},
}

// examplesPerFlaw is how many problems of one kind keep their file and line.
const examplesPerFlaw = 5

// Problem is a record that was skipped, in whole or in part.
type Problem struct {
	Flaw Flaw
	File string
	Line int
}

// Problems counts problems and keeps the first few of each kind.
type Problems struct {
	Counts   [flawCount]int
	Examples [flawCount][]Problem
}

// Add records a problem.
func (p *Problems) Add(problem Problem) {
	p.Counts[problem.Flaw]++
	if p.Counts[problem.Flaw] <= examplesPerFlaw {
		p.Examples[problem.Flaw] = append(p.Examples[problem.Flaw], problem)
	}
}
