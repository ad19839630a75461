package inventory

import (
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/internal/base/attr"
)

// Memory is what a live file has shown of its writers. A program says who it is only as it starts,
// so a converter that is restarted could not learn this again. It is stored, so its fields keep their names.
type Memory struct {
	Source       Source
	Programs     []KnownProgram
	SawAPIServer bool
}

// KnownProgram is one program in a file.
type KnownProgram struct {
	Labels  record.Labels
	Service string
	Audit   bool
	record.Identity
}

// Remember returns what the file has shown so far.
func (f *File) Remember() Memory {
	m := Memory{Source: f.source, SawAPIServer: f.clocks.sawAPIServer}
	for _, w := range f.order {
		for _, p := range [...]*program{w.etcd, w.kine, w.klog, w.apiServer, w.audit} {
			if p != nil {
				o := p.log.origin
				m.Programs = append(m.Programs, KnownProgram{w.labels, o.Service, o.Audit, o.Identity})
			}
		}
	}
	return m
}

// Recall gives a file that has just been opened its programs back.
func (f *File) Recall(m Memory) {
	f.clocks.sawAPIServer = m.SawAPIServer
	for _, known := range m.Programs {
		w := f.Writer(&known.Labels)
		p := w.program(known.component())
		w.recognise(p, known.component(), "")
		p.setIdentity(known.Identity)
	}
}

func (k KnownProgram) component() record.Component {
	switch {
	case k.Audit:
		return record.AuditLog
	case k.Service == attr.Etcd:
		return record.EtcdServer
	case k.Service == attr.Kine:
		return record.Kine
	case k.Service == attr.APIServer:
		return record.APIServer
	}
	return record.Klog
}
