package scan

import (
	"cmp"
	"path"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/converter/internal/unwrap"
	"github.com/hindspan/hindspan/internal/base/attr"
)

// writer is the lines of a stream that carry the same labels. They may come
// from several programs, as in k3s, but share one wall clock.
type writer struct {
	stream *Stream
	labels record.Labels
	wall   *clock.Wall
	// name is the program that the labels or the path show; certain is set when that is a container's own name.
	name    string
	certain bool
	// file is the one named by the heading above its latest lines, if any.
	file string

	etcd, kine, klog, apiServer, audit, overseer, foreign *program
}

func newWriter(s *Stream, labels record.Labels) *writer {
	w := &writer{stream: s, labels: labels, wall: clock.NewWall(s.scanner.location)}
	w.name, w.certain = programName(labels, path.Base(unwrap.Stem(s.source.Given)))
	return w
}

// enter ends the covered time at a change of file, since two rotations of a log may have any gap between them.
func (w *writer) enter(file string) {
	if file == w.file {
		return
	}
	w.file = file
	for _, p := range [...]*program{w.etcd, w.kine, w.klog, w.apiServer, w.audit, w.overseer, w.foreign} {
		if p != nil {
			p.endCoverage()
		}
	}
}

func (w *writer) place(t, wrapper stamp.Time) (int64, *clock.Stretch) {
	if scanner := w.stream.scanner; scanner.now != 0 && t.Form == stamp.Yearless && !w.wall.HasDate() {
		w.wall.SetDate(scanner.dateFor(t))
	}
	return w.wall.Place(t, wrapper)
}

// programName finds the name of the program that a wrapper or a file name shows.
func programName(l record.Labels, fileStem string) (name string, certain bool) {
	isContainer := l.Container != "" && (l.Pod != "" || l.ContainerID != "")
	switch {
	case isContainer && !hostsSeveral(l.Container):
		name, certain = l.Container, true
	case l.Program != "" && !hostsSeveral(l.Program):
		name = cmp.Or(unwrap.Mentioned(l.Program), l.Program)
	default:
		name = cmp.Or(unwrap.Mentioned(l.Container+" "+l.Pod+" "+l.Instance), programOfFile(fileStem))
	}
	switch name {
	case "apiserver":
		return attr.APIServer, certain
	case attr.Etcd: // etcd writes no klog
		return "", false
	}
	return name, certain || strings.HasSuffix(name, "-apiserver") || name == "metrics-server"
}

// programOfFile returns the program that a file is named after, or "".
func programOfFile(stem string) string {
	name := unwrap.Mentioned(stem)
	onlyMentioned := !strings.HasPrefix(stem, name) || name == "apiserver" && stem != name
	if name != "" && !onlyMentioned {
		return name
	}
	if strings.HasSuffix(stem, "-operator") || strings.HasSuffix(stem, "-controller") {
		return stem
	}
	return ""
}

// hostsSeveral reports programs whose output is that of other programs.
func hostsSeveral(name string) bool {
	for _, host := range []string{"k3s", "k0s", "rke2", "kubelite", "hyperkube", "microshift", "syncer", "docker", "containerd", "systemd"} {
		if strings.Contains(name, host) {
			return true
		}
	}
	return false
}

func isOtherProgram(service string) bool {
	return !strings.Contains(service, "apiserver") && service != attr.UnknownService
}

// program returns the program to which a line of the given component belongs.
func (w *writer) program(component record.Component) *program {
	get := func(slot **program, service string) *program {
		if *slot == nil {
			source := &w.stream.source
			log := w.logName(component)
			*slot = &program{writer: w, origin: &record.Origin{
				Path: source.Path, Given: source.Given, Cluster: source.Cluster, OwnIDs: source.OwnIDs, Extra: source.Extra,
				Service: service, Labels: w.labels, Audit: component == record.AuditLog, Log: log, Process: log,
			}}
			w.stream.programs = append(w.stream.programs, *slot)
		}
		return *slot
	}
	// A name that is only a guess gives way to a line that only an API server writes.
	misnamed := w.name != "" && w.name != attr.APIServer && !w.certain
	switch {
	case component == record.EtcdServer:
		return get(&w.etcd, attr.Etcd)
	case component == record.Kine:
		return get(&w.kine, attr.Kine)
	case component == record.Overseer:
		return get(&w.overseer, attr.Overseer)
	case component == record.AuditLog:
		return get(&w.audit, attr.APIServer)
	case component == record.Unrecognised && w.name == "":
		return get(&w.foreign, attr.UnknownService)
	case component == record.APIServer && misnamed:
		return get(&w.apiServer, attr.APIServer)
	}
	p := get(&w.klog, cmp.Or(w.name, attr.UnknownService))
	if component == record.APIServer && w.name == "" {
		p.origin.Service = attr.APIServer
	}
	return p
}

// logName is a key that a program's rotated files share.
func (w *writer) logName(component record.Component) string {
	l := w.labels
	place := l.Namespace + "/" + l.Pod + "/" + l.Container + "/" + l.Node + "/" + l.Instance
	if l.Pod == "" {
		place += "/" + l.ContainerID + "/" + unwrap.Stem(w.stream.source.Given)
	}
	switch component {
	case record.EtcdServer:
		return "etcd " + place
	case record.Kine:
		return "kine " + place
	case record.AuditLog:
		return "audit " + place
	default:
		return "klog " + place
	}
}
