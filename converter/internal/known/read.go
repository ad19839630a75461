package known

import (
	"strconv"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/ascii"
	"github.com/hindspan/hindspan/converter/internal/etcdlog"
	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// Etcd reads a line that may be etcd's. The result has no Component if nothing shows that it is.
func Etcd(line *logline.Line) record.Parsed {
	p := record.Parsed{Component: record.EtcdServer, Time: line.Time}
	if !readEtcd(line, &p) {
		etcdlog.ReadUnknown(line, &p)
		if line.Level > logline.Info && p.Component == record.EtcdServer {
			readWarning(line, &p)
		}
	}
	finish(line, &p)
	if p.Flaw == record.BadValue && line.Cut {
		p.Flaw = record.CutRecord
	}
	return p
}

func readEtcd(line *logline.Line, p *record.Parsed) (known bool) {
	if e, values := rows.find(etcd, line, line.Message); e != nil {
		e.apply(fields{line: line, values: values}, p)
		return true
	}
	member, sentence, isRaft := cutMemberID(line.Message)
	if !isRaft {
		return false
	}
	e, values := rows.find(raft, line, sentence)
	if e == nil {
		return false
	}
	e.apply(fields{line: line, values: values}, p)
	if p.Identity == nil {
		p.Identity = new(record.Identity)
	}
	p.Identity.MemberID = member
	return true
}

// Klog reads a line of a Kubernetes program.
func Klog(line *logline.Line) record.Parsed {
	p := record.Parsed{Component: record.Klog, Time: line.Time}
	message := strings.TrimPrefix(line.Message, `"`) // a structured line quotes its message
	e, values := rows.find(klog, line, message)
	if e != nil {
		e.apply(fields{line: line, values: values}, &p)
	}
	isUnderstood := e != nil && (e.harmless || e.saysMore())
	if line.Level > logline.Info && !isUnderstood {
		readWarning(line, &p)
	}
	finish(line, &p)
	return p
}

// finish does what holds for any line, whichever row it fits.
func finish(line *logline.Line, p *record.Parsed) {
	// A lost lease is fatal too, and says more than that.
	saysMore := p.Record != nil && p.Record.Signal() == evidence.LeaseLost
	if line.Level == logline.Fatal && p.Component != record.Unrecognised && !saysMore {
		if p.Record != nil && p.Record.IsEvidenceOnly() {
			p.Record = nil
		}
		event := record.Event{Signal: evidence.Fatal, Message: quote(line)}
		if line.Member("level") == "panic" {
			event.Signal = evidence.Crashed
		}
		p.AddSignal(event)
	}
	// Different errors can give the same signal in the same instant, above all where times are whole seconds.
	for _, r := range [...]*record.Record{p.Record, p.Beside} {
		if r != nil && r.IsEvidenceOnly() {
			r.ID = uint64(record.Hash(r.ID).Text(line.Message))
		}
	}
}

// cutMemberID takes the id, of 8 to 16 hex digits, off the front of one of raft's sentences.
func cutMemberID(message string) (member, sentence string, ok bool) {
	const shortest, longest = 8, 16
	message = strings.TrimPrefix(message, "raft.node: ")
	digits := 0
	for digits < len(message) && ascii.IsHex(message[digits]) {
		digits++
	}
	sentence, hasSpace := strings.CutPrefix(message[digits:], " ")
	return message[:digits], sentence, hasSpace && shortest <= digits && digits <= longest
}

// fields is the values in a line's message, and those that were logged as fields.
type fields struct {
	line   *logline.Line
	values []record.Field
	// length is that of the event, once it has been read.
	length int64
}

func (f fields) get(name string) string {
	if name == "" {
		return ""
	}
	if value := record.Value(f.values, name); value != "" {
		return value
	}
	if f.line.Members != nil {
		return f.line.Member(name)
	}
	pairs, _ := f.line.Pairs()
	return record.Value(pairs, name)
}

func (r *row) apply(f fields, p *record.Parsed) {
	if r.apiServer {
		p.Component = record.APIServer
	}
	if r.identity != (identity{}) {
		p.Identity, p.Program = r.identity.read(f), r.program
	}
	if r.namesLeader {
		p.AddSignal(record.Event{Signal: evidence.LeaderKnown, Subject: evidence.Subject{Type: evidence.SubjectMember, Name: f.get("leader")}})
	}
	switch {
	case r.read != nil:
		r.read(f.line, p)
	case r.makesEvent():
		r.makeEvent(f, p)
	}
	if p.Record != nil && p.Identity != nil && p.Record.Signal() == evidence.Started {
		p.Record.ID = uint64(record.Hash(p.Record.ID).Text(p.Identity.Name)) // two members may start in the same instant
	}
}

func (i *identity) read(f fields) *record.Identity {
	found := &record.Identity{Version: f.get(i.version), Name: f.get(i.name), MemberID: f.get(i.member), ClusterID: f.get(i.cluster)}
	if i.alone {
		found.Voters = 1
	}
	return found
}

func (r *row) makeEvent(f fields, p *record.Parsed) {
	event := record.Event{Type: r.event, Signal: r.signal, Message: f.line.Message}
	if r.signal != "" {
		event.Message = quote(f.line)
	}
	if name := f.get(r.about.field); name != "" {
		event.Subject = evidence.Subject{Type: r.about.kind, Name: name}
	}
	event.Amount, _ = strconv.ParseInt(f.get(r.amount), 10, 64) // 0 if there is none
	length, ok := r.length(f)
	if !ok && r.signal == "" {
		p.Flaw = unreadable(f.line)
		return
	}
	if r.took != nil && r.signal == "" {
		event.Fields = plainFields(f.line)
	}
	f.length = length
	if r.refine != nil && !r.refine(f, &event) {
		return
	}
	if event.Type == record.Compaction && length < kube.SlowCall { // which holds up nothing that is logged, and so is no stall
		event.Type, event.Signal = record.NoEvent, evidence.Compacted
	}
	p.SetEvent(length, event)
}

// length reports false if one of its parts cannot be read.
func (r *row) length(f fields) (length int64, ok bool) {
	for _, name := range r.took {
		part, ok := stamp.Duration(f.get(name))
		if !ok {
			return 0, false
		}
		length += part
	}
	return length, true
}

// unreadable names the flaw of a line that lacks a value. In plain text, only a cut explains that.
func unreadable(line *logline.Line) record.Flaw {
	if line.Members == nil {
		return record.CutRecord
	}
	return record.BadValue
}

// plainFields returns the fields that become attributes of a stall.
func plainFields(line *logline.Line) (plain []record.Field) {
	for _, m := range line.Members {
		if !logline.IsHeaderKey(m.Key) && !m.IsNested() && !m.Cut {
			plain = append(plain, record.Field{Key: m.Key, Value: m.Text()})
		}
	}
	return plain
}
