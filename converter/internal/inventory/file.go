package inventory

import (
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/converter/internal/unwrap"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/tap"
)

// maxWriters bounds the sets of labels that one file can tell apart.
const maxWriters = 4096

// maxWritersKept bounds those from earlier sections, so that a new section has room for its own.
const maxWritersKept = maxWriters / 2

// Source describes a file or a pipe.
type Source struct {
	// Path goes into spans, Given into messages.
	Path, Given string
	Cluster     string
	// OwnIDs makes the ids of the records depend on the cluster.
	OwnIDs bool
	// Labels and Extra come from the caller, and win over what the path shows.
	Labels record.Labels
	Extra  []record.Field
}

// File follows who writes the lines of one file or pipe.
type File struct {
	builder *Builder
	source  Source
	section unwrap.Section
	writers map[record.Labels]*Writer
	// order holds the same writers, as they came.
	order      []*Writer
	lastLabels *record.Labels
	lastWriter *Writer
	clocks     clocks
}

// Open begins a file.
func (b *Builder) Open(source Source) *File {
	source.Labels = source.Labels.Over(unwrap.PathLabels(source.Given))
	return &File{builder: b, source: source, writers: map[record.Labels]*Writer{}}
}

// Writer returns the writer of a line that has the given labels of its own, or none.
func (f *File) Writer(own *record.Labels) *Writer {
	if f.lastWriter != nil && own == f.lastLabels {
		return f.lastWriter
	}
	labels := f.section.Labels.Over(f.source.Labels)
	if own != nil && len(f.writers) < maxWriters {
		labels = own.Over(labels)
	}
	w := f.writers[labels]
	if w == nil {
		w = newWriter(f.builder, &f.source, labels, &f.clocks)
		f.writers[labels], f.order = w, append(f.order, w)
	}
	w.enter(f.section.File)
	f.lastLabels, f.lastWriter = own, w
	return w
}

// BeginSection keeps the writers of a section that has a name, since tail -F returns to each file again and again.
func (f *File) BeginSection(next unwrap.Section) {
	hadLines := f.lastWriter != nil
	hadNoName := f.section.Labels == record.Labels{}
	if hadLines && hadNoName || len(f.writers) >= maxWritersKept {
		f.Close()
	}
	if next.File == "" {
		f.endCoverage() // two dumps of one container may have any gap between them
	}
	f.section, f.lastWriter = next, nil
}

// Close ends what the file covers. Later lines get new writers.
func (f *File) Close() {
	f.endCoverage()
	clear(f.writers)
	f.order, f.lastWriter = nil, nil
}

func (f *File) endCoverage() {
	for _, w := range f.order {
		w.endCoverage()
	}
}

// SawAPIServer reports whether the file has had a line of an API server's.
func (f *File) SawAPIServer() bool { return f.clocks.sawAPIServer }

// Reached returns the time, in UTC, up to which the file has an API server's lines. It is 0 until two lines agree.
func (f *File) Reached() int64 { return f.clocks.apiServer.reached }

// Logs describes those of the control plane that the file holds. There are none until two lines agree on the time.
func (f *File) Logs() (logs []tap.Log) {
	own := &f.clocks.all
	for _, w := range f.order {
		for _, p := range [...]*program{w.etcd, w.kine, w.klog, w.apiServer, w.audit, w.host} {
			if p != nil && own.reached != 0 && (p.log.instance == nil || !p.log.instance.bystander) {
				o := p.log.origin
				logs = append(logs, tap.Log{
					Service: o.Service, Instance: o.InstanceName, Node: o.Node, File: o.Path, Audit: o.Audit,
					Newest: period.At(own.reached), Arrived: period.At(own.arrived), IsSteady: own.isSteady,
				})
			}
		}
	}
	return logs
}

// Passed returns the time, in UTC, before which the file will bring no more lines. It is 0 if that is not known,
// as when the file mixes several writers, each of which may be further behind.
func (f *File) Passed() int64 {
	if len(f.order) != 1 {
		return 0
	}
	return f.clocks.all.reached
}

// longestLeap is how much further than the caller's own clock one line may move a log's time.
const longestLeap = 2 * stamp.Minute

// progress follows how far in time a log has come. A single line with a wrong
// date must not move it, or everything that waits for the log would stop waiting.
type progress struct {
	// reached is the time of the latest line that is believed; arrived is when that line came.
	reached, arrived int64
	// leap is the time of the previous line, if that was not believed.
	leap int64
	// isSteady is set if, up to the line that came at pacedAt, the log moved on about as fast as the caller's clock.
	isSteady       bool
	paced, pacedAt int64
}

// note takes a line's time in UTC, and the caller's time.
func (p *progress) note(at, now int64) {
	plausible := p.reached != 0 && at-p.reached <= now-p.arrived+longestLeap
	confirmed := p.leap != 0 && stamp.Abs(at-p.leap) <= longestLeap
	if !plausible && !confirmed {
		p.leap = at
		return
	}
	p.reached, p.arrived, p.leap = at, now, 0
	const step = 3 * stamp.Second
	moved, passed := at-p.paced, now-p.pacedAt
	// A backlog shows at once. A steady pace takes a while to.
	if isFaster := moved > 2*passed+step; isFaster || passed >= step {
		p.isSteady, p.paced, p.pacedAt = !isFaster && moved > 0 && p.paced != 0, at, now
	}
}

// clocks is how far a file has come, by all its lines and by an API server's alone.
type clocks struct {
	all, apiServer progress
	sawAPIServer   bool
}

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
