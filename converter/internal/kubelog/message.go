package kubelog

import (
	"regexp"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/failure"
)

// ParseKlogHeader reads "I0304 10:00:01.700100   1 trace.go:236] " and returns its length, or 0.
func ParseKlogHeader(s string) (line logline.Line, n int) {
	const longestCaller = 96
	line.Time, n = stamp.Klog(s)
	if n == 0 {
		return line, 0
	}
	end := strings.IndexByte(s[n:min(len(s), n+longestCaller)], ']')
	if end < 0 {
		return line, 0
	}
	line.Warns = logline.IsWarning(s)
	place := s[n : n+end]
	line.Caller = FileOf(place[strings.LastIndexByte(place, ' ')+1:])
	n += end + 1
	if strings.HasPrefix(s[n:], " ") {
		n++
	}
	return line, n
}

// FileOf returns the file in a place such as "server.go:150". klog's --add_dir_header puts a folder before it.
func FileOf(place string) string {
	file, _, _ := strings.Cut(place, ":")
	return file[strings.IndexByte(file, '/')+1:]
}

// ReadTimeout reads the line with which the API server gives up on a request.
func ReadTimeout(l *logline.Line, p *record.Parsed) {
	pairs, _ := l.Pairs()
	uri := record.Value(pairs, "URI")
	if _, quoted, ok := strings.Cut(l.Message, ` "/`); uri == "" && ok {
		uri, _, _ = strings.Cut("/"+quoted, `"`)
	}
	p.SetEvent(0, record.Event{
		Type:    record.RequestTimeout,
		Message: "timeout or abort while handling",
		Subject: evidence.Subject{Type: evidence.SubjectPath, Name: uri},
		AuditID: record.Value(pairs, "audit-ID") + record.Value(pairs, "auditID"),
	})
}

var hostAndPort = regexp.MustCompile(`(\[[\da-f:]+\]|[\w.-]+):\d{2,5}\b`)

var dialFailures = []string{"connection refused", "no route to host", "i/o timeout", "network is unreachable"}

// ReadDialFailure reads a gRPC client's complaint, if it can be about etcd.
// The API server's other gRPC peers use sockets, or the ports of OTLP and konnectivity.
func ReadDialFailure(l *logline.Line, p *record.Parsed) {
	address, reason := failedDial(l.Message)
	if reason == "" || strings.HasSuffix(address, ":4317") || strings.HasSuffix(address, ":8131") {
		return
	}
	subject := evidence.Subject{Type: evidence.SubjectAddress, Name: address}
	p.SetEvent(0, record.Event{Type: record.EtcdUnreachable, Message: reason, Subject: subject})
}

// failedDial returns no reason for a dial that was only cancelled, as a healthy client's often are.
func failedDial(message string) (address, reason string) {
	const deadline = "context deadline exceeded"
	_, rest, _ := strings.Cut(message, "dial tcp ")
	address, _, _ = strings.Cut(rest, ": ")
	for _, known := range dialFailures {
		if strings.Contains(rest, known) {
			return address, known
		}
	}
	if strings.Contains(message, "Error while dialing") && strings.Contains(message, deadline) {
		if address = hostAndPort.FindString(message); address != "" {
			return address, deadline
		}
	}
	return "", ""
}

// ParseEtcdClient reads a complaint of an etcd client, which writes its own JSON among the lines of its program.
func ParseEtcdClient(at stamp.Time, text string) record.Parsed {
	p := record.Parsed{Component: record.Klog, Time: at}
	ReadDialFailure(&logline.Line{Time: at, Message: text}, &p)
	if kind := failure.Of(text); p.Record == nil && (kind.ShowsSickStorage() || kind == failure.Timeout) {
		p.AddSignal(record.Event{Signal: evidence.StorageFailed, Message: failure.MainPhrase(text)})
	}
	return p
}
