package inventory

import (
	"cmp"
	"path"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/kubelog"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/converter/internal/unwrap"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// Writer is the lines of a file that carry the same labels. They may come
// from several programs, as in k3s, but share one wall clock.
type Writer struct {
	builder *Builder
	source  *Source
	clocks  *clocks
	labels  record.Labels
	wall    *clock.Wall
	// name is the program that the labels or the path show; certain is set when that is a container's own name.
	name    string
	certain bool
	// file is the one named by the heading above its latest lines, if any.
	file string

	etcd, kine, klog, apiServer, audit, overseer, foreign, host *program
	// hostName is the service of host.
	hostName string
	// last wrote the latest line.
	last *program
}

func newWriter(b *Builder, source *Source, labels record.Labels, clocks *clocks) *Writer {
	w := &Writer{builder: b, source: source, clocks: clocks, labels: labels, wall: clock.NewWall(b.Location)}
	w.name, w.certain = programName(labels, path.Base(unwrap.Stem(source.Given)))
	return w
}

// enter ends the covered time at a change of file, since two rotations of a log may have any gap between them.
func (w *Writer) enter(file string) {
	if file != w.file {
		w.file = file
		w.endCoverage()
	}
}

func (w *Writer) endCoverage() {
	for _, p := range [...]*program{w.etcd, w.kine, w.klog, w.apiServer, w.audit, w.overseer, w.foreign, w.host} {
		if p != nil {
			p.endCoverage()
		}
	}
}

// Take takes a line, which stands for a run of lines if length is above 0.
func (w *Writer) Take(line *record.Parsed, wrapperTime stamp.Time, length int64, number int) {
	if line.Time.Form == stamp.None {
		return
	}
	p := w.program(line.Component)
	if line.Time.Absolute() {
		zoneEvidence := clock.Shown
		if line.Component.IsStorage() {
			zoneEvidence = clock.Beside // storage writes no klog, so it may be another process on another host
		}
		w.wall.Observe(line.Time, zoneEvidence)
	}
	at, stretch := w.place(line.Time, wrapperTime)
	w.follow(p, at, line.Time)
	w.recognise(p, line.Component, line.Program)
	extra := p.learn(line, at)
	p.log.noteZone(line.Time)
	spot := Spot{p, p.log, p.lane(stretch), at - line.Time.Nanos}
	if line.Component != record.Overseer {
		w.last = p
		p.cover(spot.lane, at, at+length, number)
		w.advance(spot.lane, at+length, line.Component.IsStorage())
	}
	for _, r := range [...]*record.Record{line.Record, line.Beside, extra} {
		if r != nil {
			spot.Deliver(r, number, w.builder.Now)
		}
	}
}

// TakeHosts is Take for a line of logrus'. It reports whether that is k3s', RKE2's or k0s' own.
func (w *Writer) TakeHosts(line *record.Parsed, wrapperTime stamp.Time, length int64, number int) bool {
	l, file := w.labels, path.Base(cmp.Or(w.labels.File, w.source.Given))
	label := l.Program + " " + l.Container
	isRuntime := strings.Contains(file, "containerd") || strings.Contains(file, "docker") || strings.HasPrefix(file, "cri")
	isAnonymous := l.Program+l.Container+l.Pod == "" && !isRuntime
	name := kube.Distribution(label)
	switch {
	case w.host != nil:
	case name != "" && !strings.Contains(label, "agent") && !strings.Contains(label, "worker") && (l.Pod == "" || l.Container == name):
		w.hostName = name
	case isAnonymous && (line.Program != "" || kube.Distribution(file) != ""):
		w.hostName = cmp.Or(kube.Distribution(line.Program+" "+file), attr.UnknownService)
	default:
		return false
	}
	w.Take(line, wrapperTime, length, number)
	return true
}

// TakeCrash gives a Go panic to the program that wrote the line before. If it has no time, it gets that line's.
// isKnown is false for text that no program which we know wrote. isUndated is set for a crash with no time on it or before it.
func (w *Writer) TakeCrash(line *record.Parsed, wrapperTime stamp.Time, number int) (isKnown, isUndated bool) {
	p := w.last
	if p == nil || line.IsOfNamedOnly {
		p = w.namedProgram()
	}
	if p == nil && line.Record.Signal() == evidence.Fatal && !line.IsOfNamedOnly && w.labels == (record.Labels{}) {
		p = w.program(record.Klog) // a paste of one refused flag
	}
	switch {
	case p == nil:
		return false, false
	case line.Time.Absolute() || line.Time.Form != stamp.None && p.lastLane == nil:
		at, stretch := w.place(line.Time, wrapperTime)
		w.last = p
		spot := Spot{p, p.log, p.lane(stretch), at - line.Time.Nanos}
		p.cover(spot.lane, at, at, number)
		spot.Deliver(line.Record, number, w.builder.Now)
	case p.lastLane != nil:
		line.Record.Start = p.lastLine
		line.Record.ID = uint64(record.Hash(line.Record.ID).Int(p.lastLine))
		Spot{p, p.log, p.lastLane, 0}.Deliver(line.Record, number, w.builder.Now)
	case line.Record.Signal() == evidence.UnreadError:
		return false, false
	default:
		return true, true
	}
	return true, false
}

// namedProgram returns the program of the control plane after which the writer's container, unit or file is named, or nil.
func (w *Writer) namedProgram() *program {
	l := w.labels
	switch name := cmp.Or(l.Container, l.Program, programOfFile(path.Base(unwrap.Stem(cmp.Or(l.File, w.source.Given))))); {
	case name == attr.Etcd:
		return w.program(record.EtcdServer)
	case w.host != nil:
		return w.host
	case kube.IsControlPlaneProgram(name) || kube.IsHostProgram(name):
		return w.program(record.Klog)
	}
	return nil
}

// PlaceBlock ties a block's header to a program and a clock. It must be called in the order of the file.
func (w *Writer) PlaceBlock(header *kubelog.Line, printed, wrapperTime stamp.Time, number int) Spot {
	component := record.APIServer
	if kube.ParseTraceName(header.Name).Role == kube.Foreign {
		component = record.Unrecognised
	}
	p := w.program(component)
	// A wrapper's clock is compared with the end, which is when the block was printed.
	end := header.Start
	end.Nanos += header.Duration
	klogClockIsBetter := end.Form == stamp.None || end.Form == stamp.Local && printed.Form == stamp.Yearless
	if header.Cut && klogClockIsBetter {
		end = printed
	}
	if end.Form == stamp.None {
		return Spot{}
	}
	at, stretch := w.placeEnd(header, end, printed, wrapperTime)
	if wasPrintedAtOnce(end, at, printed) {
		w.follow(p, at, end)
	}
	w.recognise(p, component, "")
	p.log.noteZone(end)
	spot := Spot{p, p.log, p.lane(stretch), at - end.Nanos}
	if end.Form == stamp.Yearless && header.Start.Form == stamp.Local {
		spot.shift -= stamp.InYearNear(end.Nanos, header.Start.Nanos) - end.Nanos
	}
	w.last = p
	p.cover(spot.lane, at, at, number)
	w.advance(spot.lane, at, false)
	return spot
}

func (w *Writer) placeEnd(header *kubelog.Line, end, printed, wrapperTime stamp.Time) (int64, *clock.Stretch) {
	if end.Absolute() {
		w.wall.Observe(end, clock.Shown)
		return end.Nanos, nil
	}
	if offset, ok := stamp.ZoneBetween(end.Nanos, printed.Nanos, 2*stamp.Minute); ok && printed.Absolute() {
		w.wall.SetDate(end.Nanos - offset) // the JSON line's own time outranks even --timezone
		return end.Nanos - offset, nil
	}
	if header.Start.Form == stamp.Local {
		w.wall.SetDate(header.Start.Nanos)
	}
	at, stretch := w.place(end, wrapperTime)
	if end.Form == stamp.Local && w.builder.Location != nil && header.Duration > 0 {
		at = w.wall.Start(header.Start.Nanos, at, header.Duration) + header.Duration
	}
	return at, stretch
}

func (w *Writer) place(t, wrapper stamp.Time) (int64, *clock.Stretch) {
	if w.builder.Now != 0 && t.Form == stamp.Yearless && !w.wall.HasDate() {
		date := w.builder.Now
		if w.builder.NotAfter != 0 {
			date = stamp.InYearBefore(t.Nanos, w.builder.NotAfter)
		}
		w.wall.SetDate(date)
	}
	return w.wall.Place(t, wrapper)
}

// advance notes how far the log has come.
func (w *Writer) advance(lane *clock.Lane, at int64, isStorage bool) {
	if !lane.Dated() {
		return
	}
	at = lane.UTC(at)
	w.clocks.all.note(at, w.builder.Now)
	if !isStorage {
		service := lane.Origin.Service
		w.clocks.sawAPIServer = w.clocks.sawAPIServer || strings.Contains(service, "apiserver") || service == attr.UnknownService
		w.clocks.apiServer.note(at, w.builder.Now)
	}
}

// program returns the program to which a line of the given component belongs.
func (w *Writer) program(component record.Component) *program {
	get := func(slot **program, service string) *program {
		if *slot == nil {
			s := w.source
			*slot = newProgram(w.builder, &record.Origin{
				Path: s.Path, Given: s.Given, Cluster: s.Cluster, OwnIDs: s.OwnIDs, Extra: s.Extra,
				Service: service, Labels: w.labels, Audit: component == record.AuditLog, Status: component == record.Overseer,
			})
		}
		return *slot
	}
	// A name that is only a guess gives way to a line that only an API server writes.
	misnamed := w.name != "" && w.name != attr.APIServer && !w.certain
	switch {
	case component == record.EtcdServer:
		return get(&w.etcd, attr.Etcd)
	case component == record.Host:
		return get(&w.host, w.hostName)
	case component == record.Kine:
		return get(&w.kine, attr.Kine)
	case component == record.Overseer && w.labels.Pod != "" && kube.IsControlPlaneProgram(w.labels.Container):
		return get(&w.overseer, w.labels.Container)
	case component == record.Overseer:
		return get(&w.overseer, attr.Overseer)
	case component == record.AuditLog:
		return get(&w.audit, attr.APIServer)
	case component == record.Unrecognised && w.name == "":
		return get(&w.foreign, attr.UnknownService)
	case component == record.APIServer && misnamed:
		return get(&w.apiServer, attr.APIServer)
	}
	return get(&w.klog, cmp.Or(w.name, attr.UnknownService))
}

// People join logs with cat, and then nothing in the file says where one ends. The times show it: they
// run forwards, and then leap back. We call that a seam. What follows is taken as a file of its own, and
// must show anew whose it is. If it is only another part of the same log, the grouping joins the two again.

// follow takes the time of each line, and begins another log at a seam.
func (w *Writer) follow(p *program, at int64, printed stamp.Time) {
	isSeam := p.direction.trend == mostTrend && p.direction.last-at > record.FurthestOutOfOrder
	isClockChange := !printed.Absolute() && clock.MayHaveBeenPutBack(p.direction.last, at)
	isEtcd := p == w.etcd && printed.Absolute() && !w.isContainer() // one container's clock leaps too, when its laptop wakes
	isUnlabelledKlog := (p == w.klog || p == w.apiServer) && !w.isContainer()
	if isSeam && !isClockChange && (isEtcd || isUnlabelledKlog) {
		p.beginOtherLog()
		p.setService(p.service)
		p.hasServerLine, p.isNamedByStart = false, false
	}
	p.direction.observe(at)
}

// wasPrintedAtOnce reports whether a block's end, which has been placed at a time, is the time of its line.
// A nested block can be printed long after it ended, and that is no seam.
func wasPrintedAtOnce(end stamp.Time, at int64, printed stamp.Time) bool {
	delay := printed.Nanos - at
	if !printed.Absolute() {
		delay = stamp.InYearNear(printed.Nanos, end.Nanos) - end.Nanos
	}
	return printed.Form != stamp.None && stamp.Abs(delay) <= stamp.Second
}

// recognise names the writer of klog lines by a line that only one program writes.
// The API server's word counts most, since k3s runs the scheduler and the others in the same process.
func (w *Writer) recognise(p *program, component record.Component, started string) {
	service := p.log.origin.Service
	switch {
	case p != w.klog:
	case component == record.APIServer:
		if service == attr.UnknownService || p.isNamedByStart {
			p.setService(attr.APIServer)
		}
		p.hasServerLine, p.isNamedByStart = true, false
	case started != "" && !w.isContainer() && !p.hasServerLine && (service == attr.UnknownService || kube.IsControlPlaneProgram(service)):
		p.setService(started)
		p.isNamedByStart = true
	}
}

// isContainer reports that a wrapper or a path ties the lines to one container, which a file's mere name does not.
func (w *Writer) isContainer() bool {
	return w.labels.Pod+w.labels.Container+w.labels.ContainerID != ""
}

func (p *program) setService(service string) {
	if p.log.origin.Service != service {
		p.log.origin.Service, p.log.cluster.isChanged = service, true
	}
}
