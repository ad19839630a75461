package kubelog

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/catalog/failure"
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
	line.Level = logline.LevelOf(s)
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
	noteServer(uri, p)
	p.SetEvent(0, record.Event{
		Type:    record.RequestTimeout,
		Message: "timeout or abort while handling",
		Subject: evidence.Subject{Type: evidence.SubjectPath, Name: uri},
		AuditID: record.Value(pairs, "audit-ID") + record.Value(pairs, "auditID"),
	})
}

// noteServer takes a request for one of Kubernetes' own groups as proof of kube-apiserver. An aggregated server logs alike, about its own groups.
func noteServer(uri string, p *record.Parsed) {
	path, _, _ := strings.Cut(uri, "?")
	if strings.HasPrefix(path, "/api") && kube.IsBuiltInGroup(kube.GroupOfPath(path)) && path != "/apis" {
		p.Component = record.APIServer
	}
}

var hostAndPort = regexp.MustCompile(`(\[[\da-f:]+\]|[\w.-]+):\d{2,5}\b`)

// ReadPostTimeout reads the line that a request leaves when its handler goes on after the request has ended.
func ReadPostTimeout(l *logline.Line, p *record.Parsed) {
	pairs, _ := l.Pairs()
	path := record.Value(pairs, "path")
	if _, quoted, ok := strings.Cut(l.Message, ` "/`); path == "" && ok {
		path, _, _ = strings.Cut("/"+quoted, `"`)
	}
	if path != "" && p.Time.Form != stamp.None {
		noteServer(path, p)
		p.SetEvent(0, record.Event{Signal: evidence.RequestAbandoned, Subject: evidence.Subject{Type: evidence.SubjectPath, Name: path}})
	}
}

// otherPorts are those of the API server's other gRPC peers: OTLP, and konnectivity. A KMS plug-in has a socket, and so no port.
var otherPorts = []string{":4317", ":8131", ":8090"}

// ReadDialFailure reads a gRPC client's complaint, if it can be about etcd.
// It leaves out a dial that the client itself cancelled or closed, as a healthy one often does.
func ReadDialFailure(l *logline.Line, p *record.Parsed) {
	_, dialled, isTCP := strings.Cut(l.Message, "dial tcp ")
	isDial := isTCP || strings.Contains(l.Message, "failed to connect to") || strings.Contains(l.Message, "while dialing")
	isCancelled := strings.Contains(l.Message, "canceled") || strings.Contains(l.Message, "use of closed network connection")
	if !isDial || isCancelled || strings.Contains(l.Message, "dial unix") {
		return
	}
	address := cmp.Or(hostAndPort.FindString(dialled), hostAndPort.FindString(l.Message))
	isOtherPeer := slices.ContainsFunc(otherPorts, func(port string) bool { return strings.HasSuffix(address, port) })
	if address == "" || isOtherPeer {
		return
	}
	reason := cmp.Or(failure.MainPhrase(l.Message), "the connection broke as it was being made")
	subject := evidence.Subject{Type: evidence.SubjectAddress, Name: address}
	p.SetEvent(0, record.Event{Type: record.EtcdUnreachable, Message: reason, Subject: subject})
}

// BrokenEndpoint returns the server of the connection that a Go error is about, or "".
func BrokenEndpoint(text string) string {
	_, after, _ := strings.Cut(text, "->")
	return hostAndPort.FindString(after)
}
