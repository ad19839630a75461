package scan

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/converter/internal/unwrap"
	"github.com/hindspan/hindspan/internal/base/attr"
)

// startUp is how long after its start a member may still be replaying old changes of membership.
const startUp = 10 * stamp.Second

// writer is the lines of a stream that carry the same labels. They may come
// from several programs, as in k3s, but share one wall clock.
type writer struct {
	stream *Stream
	labels record.Labels
	wall   *clock.Wall
	// name is the program that the labels or the path show; certain is set when that is a container's own name.
	name    string
	certain bool

	etcd, klog, apiServer, audit, foreign *program
}

// program is one program's part in a writer's lines.
type program struct {
	writer *writer
	origin *record.Origin
	audit  bool
	// used is set once a record depends on origin, which must then stay as it is.
	used bool
	// started is the time of the latest start-up line, announced what has been said since.
	started        int64
	announced      record.Identity
	absolute, wall *clock.Lane
}

func newWriter(s *Stream, labels record.Labels) *writer {
	w := &writer{stream: s, labels: labels, wall: clock.NewWall(s.scanner.location)}
	w.name, w.certain = programName(labels, path.Base(unwrap.Stem(s.source.Given)))
	if !s.scanner.live {
		s.scanner.writers = append(s.scanner.writers, w)
	}
	return w
}

func (w *writer) place(t, wrapper stamp.Time) (int64, *clock.Stretch) {
	if now := w.stream.scanner.now; now != 0 && t.Form == stamp.Yearless && !w.wall.HasDate() {
		w.wall.SetDate(now)
	}
	return w.wall.Place(t, wrapper)
}

// programName finds the name of the program that a wrapper or a file name shows.
func programName(l record.Labels, fileStem string) (name string, certain bool) {
	if l.Container != "" && (l.Pod != "" || l.ContainerID != "") && !hostsSeveral(l.Container) {
		name, certain = l.Container, true
	} else if l.Program != "" && !hostsSeveral(l.Program) {
		name = cmp.Or(unwrap.Mentioned(l.Program), l.Program)
	} else if name = unwrap.Mentioned(l.Container + " " + l.Pod + " " + l.Instance); name == "" {
		name = unwrap.Mentioned(fileStem)
		if !strings.HasPrefix(fileStem, name) || name == "apiserver" && fileStem != name {
			name = ""
		}
		for _, ending := range []string{"-operator", "-controller"} {
			if name == "" && strings.HasSuffix(fileStem, ending) {
				name = fileStem
			}
		}
	}
	switch name {
	case "apiserver":
		return attr.APIServer, certain
	case attr.Etcd: // etcd writes no klog
		return "", false
	}
	return name, certain || strings.HasSuffix(name, "-apiserver") || name == "metrics-server"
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
			origin := &record.Origin{Path: source.Path, Given: source.Given, Cluster: source.Cluster, Service: service, Labels: w.labels, Extra: source.Extra}
			*slot = &program{writer: w, origin: origin, audit: component == record.AuditLog}
			origin.Process = w.process(component)
		}
		return *slot
	}
	switch {
	case component == record.EtcdServer:
		return get(&w.etcd, attr.Etcd)
	case component == record.AuditLog:
		return get(&w.audit, attr.APIServer)
	case component == record.Unrecognised && w.name == "":
		return get(&w.foreign, attr.UnknownService)
	case component == record.APIServer && w.name != "" && w.name != attr.APIServer && !w.certain:
		return get(&w.apiServer, attr.APIServer)
	}
	p := get(&w.klog, cmp.Or(w.name, attr.UnknownService))
	if component == record.APIServer && w.name == "" {
		p.origin.Service = attr.APIServer
	}
	return p
}

// process is a key that a program's rotated files share.
func (w *writer) process(component record.Component) string {
	l := w.labels
	place := l.Namespace + "/" + l.Pod + "/" + l.Container + "/" + l.Node + "/" + l.Instance
	if l.Pod == "" {
		place += "/" + l.ContainerID + "/" + unwrap.Stem(w.stream.source.Given)
	}
	switch component {
	case record.EtcdServer:
		return "etcd " + place
	case record.AuditLog:
		return "audit " + place
	default:
		return "klog " + place
	}
}

func memberProcess(o *record.Origin) string { return "member " + o.MemberID }

func (p *program) lane(stretch *clock.Stretch) *clock.Lane {
	slot := &p.absolute
	if stretch != nil {
		slot = &p.wall
	}
	if *slot == nil || (*slot).Stretch != stretch {
		const keptWhileLive = 16
		stream, scanner := p.writer.stream, p.writer.stream.scanner
		*slot = &clock.Lane{Index: len(scanner.Lanes), Origin: p.origin, Stretch: stretch, Audit: p.audit}
		if !scanner.live {
			scanner.Lanes = append(scanner.Lanes, *slot)
		} else if len(stream.Lanes) < keptWhileLive {
			stream.Lanes = append(stream.Lanes, *slot)
		}
	}
	return *slot
}

// learn applies what a line says about its program. It returns an event if the membership grew.
func (w *writer) learn(p *program, parsed *record.Parsed, at int64) *record.Record {
	if parsed.Identity == nil {
		return nil
	}
	news, old := detach(*parsed.Identity), p.origin.Identity
	starting := parsed.Record != nil && parsed.Record.Event != nil && parsed.Record.Event.Type == record.Started
	if starting && at != p.started {
		p.started, p.announced = at, record.Identity{}
		for _, lane := range []*clock.Lane{p.absolute, p.wall} {
			if lane != nil {
				lane.Break()
			}
		}
	}
	p.announced = fillIdentity(news, p.announced)
	next := fillIdentity(news, old)
	if differ(news.Name, old.Name) || differ(news.MemberID, old.MemberID) {
		next = p.announced // another member's log follows in the same stream
	}
	onlyAdds := next.Voters == old.Voters && fillIdentity(old, news) == next && !starting
	if next != old && p.used && !onlyAdds {
		origin := *p.origin
		p.origin, p.used, p.absolute, p.wall = &origin, false, nil, nil
	}
	p.origin.Identity = next
	if w.stream.scanner.live && next.MemberID != "" && !p.used {
		p.origin.Process = memberProcess(p.origin)
	}
	if news.Voters <= max(old.Voters, 1) || stamp.Abs(at-p.started) < startUp {
		return nil
	}
	return record.NewEvent(parsed.Time, 0, record.Event{Type: record.MemberAdded, Message: fmt.Sprintf("the cluster now has %d voting members", news.Voters)})
}

func differ(a, b string) bool { return a != "" && b != "" && a != b }

// fillIdentity returns id with its blanks filled from other.
func fillIdentity(id, other record.Identity) record.Identity {
	return record.Identity{Version: cmp.Or(id.Version, other.Version), Name: cmp.Or(id.Name, other.Name),
		MemberID: cmp.Or(id.MemberID, other.MemberID), ClusterID: cmp.Or(id.ClusterID, other.ClusterID), Voters: cmp.Or(id.Voters, other.Voters)}
}

func detach(id record.Identity) record.Identity {
	for _, text := range []*string{&id.Version, &id.Name, &id.MemberID, &id.ClusterID} {
		*text = strings.Clone((*text)[:min(len(*text), 253)])
	}
	return id
}
