package kubelog

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/evidence"
)

// shortestRequest is the least that a request must last to be kept. Those that
// are too quick for a trace still matter down to etcd's threshold, because
// they explain etcd records that would otherwise go to the wrong request.
const shortestRequest = 100 * stamp.Millisecond

func oldRequestLine(text string) bool {
	method, rest, _ := strings.Cut(text, " ")
	return len(method) <= len("OPTIONS") && strings.HasPrefix(rest, "/") && strings.Contains(rest, ": (")
}

// ReadRequestLine reads a line of the API server's request log, in its old form or its structured one.
func ReadRequestLine(m *logline.Line, p *record.Parsed) {
	r := &record.Request{}
	var latency string
	whole := true
	if m.Members == nil && oldRequestLine(m.Message) {
		latency = readOldRequestLine(m.Message, r)
	} else {
		var pairs []record.Field
		pairs, whole = m.Pairs()
		latency = readRequestPairs(pairs, r)
	}
	if r.Verb == "" {
		return
	}
	if strings.HasPrefix(r.URI, "/api") { // other programs log their health checks and metrics in the same way
		p.Component = record.APIServer
	}
	duration, ok := stamp.Duration(latency)
	if !ok || r.URI == "" || m.Time.Form == stamp.None {
		p.Flaw = record.CutRecord
		return
	}
	p.Counted = &record.Counted{Request: r, Duration: duration}
	if listing, isStreamed := stamp.Duration(record.Value(r.Fields, "watchlist_init_latency")); isStreamed {
		p.Record = streamedList(*r, m.Time.Nanos-duration, listing)
	} else if duration >= shortestRequest {
		id := record.Hash(record.KindRequestLine).Text(r.AuditID).Text(r.URI).Int(duration).Int(m.Time.Nanos)
		p.Record = &record.Record{Kind: record.KindRequestLine, ID: uint64(id), Start: m.Time.Nanos - duration,
			Duration: duration, Incomplete: !whole, Request: r}
	}
}

func readRequestPairs(pairs []record.Field, r *record.Request) (latency string) {
	for _, pair := range pairs {
		switch pair.Key {
		case "verb":
			r.Verb = pair.Value
		case "URI":
			r.URI = pair.Value
		case "latency":
			latency = pair.Value
		case "userAgent", "UserAgent":
			r.UserAgent = pair.Value
		case "audit-ID":
			r.AuditID = pair.Value
		case "srcIP":
			r.Client = pair.Value
		case "resp":
			r.Status, _ = strconv.Atoi(pair.Value)
		case "hijacked":
			r.Hijacked = true
		case "statusStack", "addedInfo": // a stack and the response body
			return latency
		default:
			r.Fields = append(r.Fields, pair)
		}
	}
	return latency
}

// readOldRequestLine reads "GET /api/v1/pods: (1.2s) 200 [agent 192.0.2.7:41000]".
func readOldRequestLine(text string, r *record.Request) (latency string) {
	r.Verb, text, _ = strings.Cut(text, " ")
	r.URI, text, _ = strings.Cut(text, ": (")
	latency, text, _ = strings.Cut(text, ") ")
	status, text, _ := strings.Cut(text, " ")
	r.Status, _ = strconv.Atoi(status)
	r.Hijacked = status == "hijacked"
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		if space := strings.LastIndexByte(text, ' '); space > 0 {
			r.UserAgent, r.Client = strings.Trim(text[1:space], "[]"), text[space+1:len(text)-1]
		}
	}
	return latency
}

// ParseAudit reads an audit event. It never looks at the request or response object.
func ParseAudit(members []jsonscan.Member, cut bool) record.Parsed {
	p := record.Parsed{Component: record.AuditLog}
	var stage record.Stage
	var received stamp.Time
	for _, m := range members {
		switch m.Key {
		case "stage":
			stage = stageNamed(m.Text())
		case "requestReceivedTimestamp":
			received = stamp.Parse(m.Text())
		case "stageTimestamp":
			p.Time = stamp.Parse(m.Text())
		}
	}
	p.Time.Form = min(p.Time.Form, stamp.Epoch) // always UTC, whatever the host's zone
	switch hasTimes := received.Absolute() && p.Time.Absolute(); {
	case hasTimes:
	case stage != record.StageComplete:
		return p
	case cut:
		p.Flaw = record.CutRecord
		return p
	default:
		p.Flaw = record.BadValue
		return p
	}
	duration := p.Time.Nanos - received.Nanos
	isKept := stage == record.StageComplete && duration >= shortestRequest
	r := readAuditEvent(members, isKept)
	p.Counted = &record.Counted{Request: r, Duration: duration, Stage: stage}
	if isKept {
		id := record.Hash(record.KindAudit).Text(r.AuditID).Int(received.Nanos).Int(duration)
		p.Record = &record.Record{Kind: record.KindAudit, ID: uint64(id), Start: received.Nanos, Duration: duration, Incomplete: cut, Request: r}
	}
	if showsStart(r) {
		p.AddSignal(record.Event{Signal: evidence.Serving})
	}
	return p
}

func stageNamed(name string) record.Stage {
	switch name {
	case "RequestReceived":
		return record.StageReceived
	case "ResponseStarted":
		return record.StageStarted
	}
	return record.StageComplete
}

// showsStart reports a request that an API server makes of itself only as it starts. An audit log has no other sign of a restart.
func showsStart(r *record.Request) bool {
	return r.User == "system:apiserver" && strings.HasSuffix(r.URI, "/priorityclasses/system-node-critical")
}

// readAuditEvent reads who asked for what, and with what result.
func readAuditEvent(members []jsonscan.Member, withAnnotations bool) *record.Request {
	r := &record.Request{}
	for _, m := range members {
		switch m.Key {
		case "auditID":
			r.AuditID = m.Text()
		case "verb":
			r.Verb = m.Text()
		case "requestURI":
			r.URI = m.Text()
		case "userAgent":
			r.UserAgent = m.Text()
		case "user":
			r.User = member(m, "username")
		case "sourceIPs":
			r.Client = member(m, "")
		case "responseStatus":
			readStatus(m, r)
		case "impersonatedUser":
			r.Fields = append(r.Fields, record.Field{Key: m.Key, Value: member(m, "username")})
		case "objectRef":
			r.Fields = append(r.Fields, record.Field{Key: "name", Value: member(m, "name")}) // a POST's URL has none
		case "annotations":
			if !withAnnotations {
				continue
			}
			for _, a := range m.Members(nil) {
				// The patch.* annotations quote part of the object.
				if key := jsonscan.Unescape(a.Key); !strings.HasPrefix(key, "patch.") {
					r.Fields = append(r.Fields, record.Field{Key: key, Value: a.Text()})
				}
			}
		}
	}
	return r
}

func readStatus(status jsonscan.Member, r *record.Request) {
	var buffer [8]jsonscan.Member
	for _, m := range status.Members(buffer[:0]) {
		switch m.Key {
		case "code":
			r.Status = int(m.Int())
		case "message":
			r.Message = m.Text()
		}
	}
}

func member(parent jsonscan.Member, key string) string {
	var buffer [8]jsonscan.Member
	return jsonscan.Lookup(parent.Members(buffer[:0]), key).Text()
}

// ReadWatchList reads the line with which a watch says that it has sent the objects that already exist.
func ReadWatchList(m *logline.Line, p *record.Parsed) {
	pairs, _ := m.Pairs()
	r := record.Request{URI: record.Value(pairs, "path"), AuditID: record.Value(pairs, "auditID")}
	listing, ok := stamp.Duration(record.Value(pairs, "initLatency"))
	if !ok || r.URI == "" || m.Time.Form == stamp.None {
		p.Flaw = record.CutRecord
		return
	}
	p.Record = streamedList(r, m.Time.Nanos-listing, listing)
}

// streamedList returns the first part of a watch as the list that it is, or nil if that was quick.
// Two lines can tell of it, minutes apart, so its id rests only on what they have in common.
func streamedList(r record.Request, start, duration int64) *record.Record {
	if duration < shortestRequest {
		return nil
	}
	r.Verb = "LIST"
	r.URI, _, _ = strings.Cut(r.URI, "?")
	id := record.Hash(record.KindRequestLine).Text(r.AuditID).Text(r.URI).Int(duration)
	return &record.Record{Kind: record.KindRequestLine, ID: uint64(id), Start: start, Duration: duration, Request: &r}
}

// auditKeys gives the audit event's key for each column of AKS's AKSAudit and AKSAuditAdmin tables.
var auditKeys = map[string]string{
	"AuditId": "auditID", "Stage": "stage", "RequestUri": "requestURI", "Verb": "verb", "User": "user", "SourceIps": "sourceIPs",
	"UserAgent": "userAgent", "ObjectRef": "objectRef", "ResponseStatus": "responseStatus", "Annotations": "annotations",
	"RequestReceivedTime": "requestReceivedTimestamp", "StageReceivedTime": "stageTimestamp",
}

// structuredKeys are those whose values are objects or lists.
var structuredKeys = []string{"user", "sourceIPs", "objectRef", "responseStatus", "annotations"}

// AuditEventOfRow returns the members of the audit event that a row of such a table holds.
func AuditEventOfRow(row []jsonscan.Member) (event []jsonscan.Member) {
	for _, column := range row {
		key, known := auditKeys[column.Key]
		if !known {
			continue
		}
		column.Key = key
		// An export may put an object into a string.
		if column.IsString() && slices.Contains(structuredKeys, key) {
			column.Raw = column.Text()
		}
		event = append(event, column)
	}
	return event
}
