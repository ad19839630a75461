package statuslog

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/catalog/failure"
)

var (
	stopping = regexp.MustCompile(`^Stopping (?:Service for snap application )?(.+?)(?:\.service - .*)?\.\.\.`)
	exited   = regexp.MustCompile(`^(\S+)\.service: Main process exited, code=(exited|killed|dumped), status=(\d+)`)
	timedOut = regexp.MustCompile(`^(\S+)\.service: [Ss]tart operation timed out`)
	killed   = regexp.MustCompile(`Killed process \d+ \(([^)]+)\)`)
)

// units gives the program in each unit of the control plane. It matches whole names, since an
// etcd-backup is none. systemd prints a unit's description too, and the kernel cuts a name to 15 bytes.
var units = []struct {
	name    *regexp.Regexp
	program string
}{
	{wholeName(`etcd\d?(-member|-server|@\S+)?|etcd( -.*| key.value store| server| service| docker wrapper)|.*microk8s.daemon-etcd`), attr.Etcd},
	{wholeName(`kube-?apiserver( service)?|kubernetes api server|.*microk8s.daemon-apiserver`), attr.APIServer},
	{wholeName(`kube-scheduler( service)?|kubernetes scheduler.*`), "kube-scheduler"},
	{wholeName(`kube-controller(-manager)?( service)?|kubernetes controller manager`), "kube-controller-manager"},
	{wholeName(`k3s(-server| service)?|lightweight kubernetes`), "k3s"},
	{wholeName(`k0s(controller)?|k0s - .*`), "k0s"},
	{wholeName(`rke2(-server)?|rancher kubernetes engine v2 \(server\)`), "rke2"},
	{wholeName(`(.*microk8s.daemon-)?kubelite`), "kubelite"},
	{wholeName(`(.*microk8s.daemon-)?(k8s-)?dqlite|kine`), attr.Kine},
}

func wholeName(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)^(` + pattern + `)$`) }

// ProgramOfUnit returns the program of the control plane that a unit or a process runs, or "".
func ProgramOfUnit(name string) string {
	for _, unit := range units {
		if unit.name.MatchString(name) {
			return unit.program
		}
	}
	return ""
}

// ReadSystemLine reads a message of systemd's or the kernel's. The result has no Component unless it is about the control plane, or a fault of the host.
func ReadSystemLine(l *logline.Line) record.Parsed {
	p := record.Parsed{Component: record.Overseer, Time: l.Time}
	if fault := failure.OfHost(l.Message); fault != "" {
		p.AddSignal(record.Event{Signal: evidence.KernelWarned, Subject: evidence.Subject{Type: evidence.SubjectText, Name: fault}, Message: l.Message})
		return p
	}
	event := describe(l.Message)
	// The kernel cuts Calico's kube-controllers to the same name as the controller manager, but only that runs as root.
	isNamesake := event.Signal == evidence.OutOfMemory && event.Subject.Name == "kube-controller" && !strings.Contains(l.Message, "UID:0 ")
	if event.Signal == "" || ProgramOfUnit(event.Subject.Name) == "" || isNamesake {
		return record.Parsed{}
	}
	event.Subject.Type = evidence.SubjectUnit
	p.AddSignal(event)
	return p
}

func describe(message string) (event record.Event) {
	// signalled is what a shell adds to the number of a signal to make an exit code, as container runtimes do too.
	const signalled = 128
	if found := stopping.FindStringSubmatch(message); found != nil {
		event.Signal, event.Subject.Name = evidence.UnitStopped, found[1]
	}
	if found := timedOut.FindStringSubmatch(message); found != nil {
		event.Signal, event.Subject.Name = evidence.StartTimedOut, found[1]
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
