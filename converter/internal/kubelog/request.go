package kubelog

import (
	"strconv"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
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
	count(r, duration, p)
	if duration >= shortestRequest {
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

// ParseAudit reads an audit event. It never looks at the request or response object, nor at a quick event unless it is to be counted.
func ParseAudit(members []jsonscan.Member, cut, counted bool) record.Parsed {
	p := record.Parsed{Component: record.AuditLog}
	var stage string
	var received stamp.Time
	for _, m := range members {
		switch m.Key {
		case "stage":
			stage = m.Text()
		case "requestReceivedTimestamp":
			received = stamp.Parse(m.Text())
		case "stageTimestamp":
			p.Time = stamp.Parse(m.Text())
		}
	}
	p.Time.Form = min(p.Time.Form, stamp.Epoch) // always UTC, whatever the host's zone
	duration := p.Time.Nanos - received.Nanos
	switch {
	case stage == "RequestReceived" || stage == "ResponseStarted":
	case !received.Absolute() || !p.Time.Absolute():
		p.Flaw = record.BadValue
		if cut {
			p.Flaw = record.CutRecord
		}
	case duration >= shortestRequest:
		r := readAuditEvent(members)
		id := record.Hash(record.KindAudit).Text(r.AuditID).Int(received.Nanos).Int(duration)
		p.Record = &record.Record{Kind: record.KindAudit, ID: uint64(id), Start: received.Nanos, Duration: duration, Incomplete: cut, Request: r}
		count(r, duration, &p)
	case counted:
		var r record.Request
		readOutline(members, &r)
		count(&r, duration, &p)
	}
	return p
}

// readOutline reads who asked for what, and with what result.
func readOutline(members []jsonscan.Member, r *record.Request) {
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
		}
	}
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

func readAuditEvent(members []jsonscan.Member) *record.Request {
	r := &record.Request{}
	readOutline(members, r)
	for _, m := range members {
		switch m.Key {
		case "impersonatedUser":
			r.Fields = append(r.Fields, record.Field{Key: m.Key, Value: member(m, "username")})
		case "objectRef":
			r.Fields = append(r.Fields, record.Field{Key: "name", Value: member(m, "name")}) // a POST's URL has none
		case "annotations":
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

func member(parent jsonscan.Member, key string) string {
	var buffer [8]jsonscan.Member
	for _, m := range parent.Members(buffer[:0]) {
		if m.Key == key {
			return m.Text()
		}
	}
	return ""
}
