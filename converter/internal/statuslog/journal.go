package statuslog

import (
	"regexp"
	"strconv"

	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/evidence"
)

var (
	stopping = regexp.MustCompile(`^Stopping (?:Service for snap application )?(.+?)(?:\.service - .*)?\.\.\.`)
	exited   = regexp.MustCompile(`^(\S+)\.service: Main process exited, code=(exited|killed|dumped), status=(\d+)`)
	killed   = regexp.MustCompile(`Killed process \d+ \(([^)]+)\)`)
	// controlPlane matches the names and descriptions of its units, and its processes as the kernel shortens them.
	controlPlane = regexp.MustCompile(`(?i)etcd|kube-?apiserver|api server|kube-schedul|kube-controller|kubelite|lightweight kubernetes|k3s|k0s|rke2|dqlite|kine\b`)
)

// ReadSystemLine reads a message of systemd's or the kernel's. The result has no Component unless it is about the control plane.
func ReadSystemLine(l *logline.Line) record.Parsed {
	event := describe(l.Message)
	if !controlPlane.MatchString(event.Subject.Name) {
		return record.Parsed{}
	}
	event.Subject.Type = evidence.SubjectUnit
	p := record.Parsed{Component: record.Overseer, Time: l.Time}
	p.AddSignal(event)
	return p
}

func describe(message string) (event record.Event) {
	// signalled is what a shell adds to the number of a signal to make an exit code, as container runtimes do too.
	const signalled = 128
	if found := stopping.FindStringSubmatch(message); found != nil {
		event.Signal, event.Subject.Name = evidence.UnitStopped, found[1]
	}
	if found := killed.FindStringSubmatch(message); found != nil {
		event.Signal, event.Subject.Name = evidence.OutOfMemory, found[1]
	}
	if found := exited.FindStringSubmatch(message); found != nil {
		event.Signal, event.Subject.Name = evidence.Exited, found[1]
		event.Amount, _ = strconv.ParseInt(found[3], 10, 32)
		if found[2] != "exited" {
			event.Amount += signalled
		}
	}
	return event
}
