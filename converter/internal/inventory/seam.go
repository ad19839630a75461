package inventory

import (
	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// People join logs with cat, and then nothing in the file says where one ends. The times show it: they
// run forwards, and then leap back. We call that a seam. What follows is taken as a file of its own, and
// must show anew whose it is. If it is only another part of the same log, the grouping joins the two again.

// follow takes the time of each line, and begins another log at a seam.
func (w *Writer) follow(p *program, at int64, printed stamp.Time) {
	isSeam := p.direction.trend == mostTrend && p.direction.last-at > record.FurthestOutOfOrder
	isClockChange := !printed.Absolute() && clock.MayHaveBeenPutBack(p.direction.last, at)
	isEtcd := p == w.etcd && printed.Absolute()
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
