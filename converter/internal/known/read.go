package known

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/ascii"
	"github.com/hindspan/hindspan/converter/internal/etcdlog"
	"github.com/hindspan/hindspan/converter/internal/kubelog"
	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/catalog/failure"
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
	isDial := e != nil && e.isDial
	isUnderstood := e != nil && (e.harmless || e.saysMore()) && (!isDial || p.Record != nil)
	if line.Level > logline.Info && !isUnderstood {
		readWarning(line, &p)
	}
	finish(line, &p)
	return p
}

// EtcdClient reads a complaint of an etcd client, which writes its own JSON among the lines of its program.
func EtcdClient(at stamp.Time, text string) record.Parsed {
	p, line := record.Parsed{Component: record.Klog, Time: at}, &logline.Line{Time: at, Message: text, Level: logline.Error}
	kubelog.ReadDialFailure(line, &p)
	endpoint := evidence.Subject{Type: evidence.SubjectAddress, Name: kubelog.BrokenEndpoint(text)}
	switch kind := failure.Of(text); {
	case p.Record != nil:
	case kind.NamesFault():
		p.AddSignal(record.Event{Signal: evidence.Failed, Message: logline.Quote(text)})
	case kind.ShowsSickStorage() || kind == failure.Timeout:
		p.AddSignal(record.Event{Signal: evidence.StorageFailed, Message: failure.MainPhrase(text), Subject: endpoint})
	default:
		readUnknown(line, &p)
	}
	finish(line, &p)
	return p
}

// hostWords are those of a line that only k3s, RKE2, k0s or kine would write. It has no other mark of its writer.
var hostWords = regexp.MustCompile(`(?i)\b(k3s|rke2|k0s|kine|starting kubernetes|data ?store|bootstrap data|compactRev|etcd cluster|kube-apiserver to|API server)\b`)

// Host reads a line of logrus', which may be that of k3s, RKE2 or k0s.
func Host(line *logline.Line) record.Parsed {
	p := record.Parsed{Component: record.Host, Time: line.Time}
	if hostWords.MatchString(line.Message) {
		p.Program = cmp.Or(kube.Distribution(line.Message), attr.UnknownService)
	}
	if e, values := rows.find(host, line, line.Message); e != nil {
		e.apply(fields{line: line, values: values}, &p)
	} else if line.Level > logline.Info {
		readWarning(line, &p)
	}
	finish(line, &p)
	return p
}

// Headerless reads an error that has only a word for its level, such as the one with which a program refuses its flags.
func Headerless(line *logline.Line) record.Parsed {
	p := record.Parsed{Component: record.LastWriter, Time: line.Time, IsOfNamedOnly: failure.Of(line.Message) != failure.Configuration}
	event := record.Event{Signal: evidence.Fatal, Message: quote(line)}
	if line.Level < logline.Fatal {
		event.Signal, p.IsOfNamedOnly = evidence.UnreadError, true
		describeUnread(fields{line: line}, &event)
	}
	p.Record = record.NewEvent(p.Time, 0, event)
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
	readLookup(line, p)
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
		p.Identity, p.Program = r.identity.read(f), cmp.Or(r.program, p.Program)
	}
	if r.namesLeader {
		p.AddSignal(record.Event{Signal: evidence.LeaderKnown, Subject: evidence.Subject{Type: evidence.SubjectMember, Name: f.get("leader")}})
	}
	if r.makesEvent() {
		r.makeEvent(f, p)
	}
	if r.read != nil {
		r.read(f.line, p)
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
		// kine's errors may hold a stored value, and a row for anywhere leaves the line to readWarning.
		if f.line.Level > logline.Info && r.from != kine && !r.anywhere {
			readDiscarded(f.line, event.Subject, p)
		}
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
