package kubelog

import (
	"strings"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

// Message is a klog line that is not part of a block.
type Message struct {
	Time stamp.Time
	// File is the source file that logged, without its folder or line.
	File, Text string
	// Pairs holds the values of a JSON line. A text line has them in Text.
	Pairs []jsonscan.Member
}

// ParseKlogHeader reads "I0304 10:00:01.700100   1 trace.go:236] " and returns its length, or 0.
func ParseKlogHeader(s string) (m Message, n int) {
	if m.Time, n = stamp.Klog(s); n == 0 {
		return m, 0
	}
	end := strings.IndexByte(s[n:min(len(s), n+96)], ']')
	if end < 0 {
		return m, 0
	}
	place := s[n : n+end]
	m.File, _, _ = strings.Cut(place[strings.LastIndexByte(place, ' ')+1:], ":")
	if n += end + 1; n < len(s) && s[n] == ' ' {
		n++
	}
	return m, n
}

// Parse looks for a request, a failure or a start in a klog line.
func Parse(m *Message) record.Parsed {
	p := record.Parsed{Component: record.Klog, Time: m.Time}
	text := strings.TrimPrefix(m.Text, `"`)
	has := func(prefix string) bool { return strings.HasPrefix(text, prefix) }
	event := func(e record.Event) {
		if m.Time.Form != stamp.None {
			p.Record = record.NewEvent(m.Time, 0, e)
		}
	}
	switch {
	case m.File == "httplog.go" || m.File == "wrap.go" && m.Text != "" && oldRequestLine(m.Text) || has(`HTTP" verb=`):
		parseRequestLine(m, &p)
	case has("timeout or abort while handling"), has("Timeout or abort while handling"):
		p.Component = record.APIServer
		event(timeoutEvent(m))
	case has("Failed calling webhook, failing "):
		p.Component = record.APIServer
		words := strings.Fields(text[:min(len(text), 512)])
		if len(words) > 5 {
			event(record.Event{Type: record.WebhookFailed, Message: m.Text, Subject: strings.TrimSuffix(words[5], ":")})
		}
	case has("[core]") || has("grpc: addrConn"):
		if address := unreachableAddress(text); address != "" {
			event(record.Event{Type: record.EtcdUnreachable, Message: dialFailure(text), Subject: address})
		}
	case has("leaderelection lost"), has("failed to renew lease "), has("Leaderelection lost"),
		has("Failed to renew lease") && m.File == "leaderelection.go":
		event(record.Event{Type: record.LeaseLost, Message: m.Text})
	case m.File == "server.go" && has("Version: v"):
		p.Identity = &record.Identity{Version: strings.TrimSpace(text[len("Version: v"):])}
		event(record.Event{Type: record.Started, Message: m.Text})
	case isAPIServerFile(m.File) || has("external host was not specified") || has("quota admission added"):
		p.Component = record.APIServer
	}
	return p
}

// Routine reports, from a glance at a line's source and message, that Parse would
// find nothing new in it. It may report false for a routine line, never true for another.
func Routine(source, message string, knownAPIServer bool) bool {
	if len(message) < 8 || strings.HasPrefix(source, "httplog.go") || strings.HasPrefix(source, "wrap.go") {
		return false
	}
	if message[0] == '"' {
		message = message[1:]
	}
	switch message[:6] {
	case "Trace[", `HTTP" `, "timeou", "Timeou", "Failed", "failed", "[core]", "grpc: ", "leader", "Leader", "Versio":
		return false
	case "extern", "quota ":
		return knownAPIServer
	}
	return knownAPIServer || !isAPIServerFile(source[:max(strings.IndexByte(source, ':'), 0)])
}

func isAPIServerFile(file string) bool {
	switch file {
	case "genericapiserver.go", "storage_rbac.go", "cacher.go", "apf_controller.go", "alloc.go", "cidrallocator.go":
		return true
	}
	return false
}

// pairs returns the key="value" pairs of a structured line, and whether the last is whole.
func (m *Message) pairs() (fields []record.Field, whole bool) {
	for _, pair := range m.Pairs {
		switch pair.Key {
		case "ts", "caller", "msg", "v", "level":
		default:
			fields = append(fields, record.Field{Key: pair.Key, Value: pair.Text()})
		}
	}
	for text := m.Text; m.Pairs == nil; {
		equals := strings.IndexByte(text, '=')
		if equals < 0 {
			break
		}
		key, rest := text[strings.LastIndexByte(text[:equals], ' ')+1:equals], text[equals+1:]
		var value string
		if strings.HasPrefix(rest, `"`) {
			end := jsonscan.StringEnd(rest, 0)
			if end < 0 {
				return fields, false
			}
			value, text = jsonscan.Unescape(rest[1:end-1]), rest[end:]
		} else {
			value, text, _ = strings.Cut(rest, " ")
		}
		fields = append(fields, record.Field{Key: key, Value: value})
	}
	return fields, true
}

func timeoutEvent(m *Message) record.Event {
	pairs, _ := m.pairs()
	e := record.Event{Type: record.RequestTimeout, Message: "timeout or abort while handling",
		Subject: Value(pairs, "URI"), AuditID: Value(pairs, "audit-ID") + Value(pairs, "auditID")}
	if _, quoted, ok := strings.Cut(m.Text, ` "/`); e.Subject == "" && ok {
		e.Subject, _, _ = strings.Cut("/"+quoted, `"`)
	}
	return e
}

var dialFailures = []string{"connection refused", "no route to host", "i/o timeout", "network is unreachable"}

func dialFailure(text string) string {
	for _, failure := range dialFailures {
		if strings.Contains(text, failure) {
			return failure
		}
	}
	return ""
}

// unreachableAddress returns the address in a gRPC client's complaint, if it can be etcd's.
// The apiserver's other gRPC peers use sockets, or the ports of OTLP and konnectivity.
func unreachableAddress(text string) string {
	_, rest, ok := strings.Cut(text, "dial tcp ")
	address, _, _ := strings.Cut(rest, ": ")
	if !ok || dialFailure(rest) == "" || strings.HasSuffix(address, ":4317") || strings.HasSuffix(address, ":8131") {
		return ""
	}
	return address
}

// ParseEtcdClient reads a complaint of the etcd client inside an apiserver, which writes its own JSON.
func ParseEtcdClient(at stamp.Time, failure string) record.Parsed {
	p := record.Parsed{Component: record.APIServer, Time: at}
	if address := unreachableAddress(failure); address != "" && at.Form != stamp.None {
		p.Record = record.NewEvent(at, 0, record.Event{Type: record.EtcdUnreachable, Message: dialFailure(failure), Subject: address})
	}
	return p
}
