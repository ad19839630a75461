// Package logtest writes logs for tests and benchmarks: constructed ones, and recordings repeated to any size.
//
// A test says what happened and when, and this package words it as the real programs would. So tests go through
// the real readers.
package logtest

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Epoch is the time from which constructed logs count their seconds.
var Epoch = time.Date(2026, 6, 4, 10, 0, 0, 0, time.UTC)

// At returns the time that is some seconds after Epoch.
func At(seconds float64) time.Time { return Epoch.Add(length(seconds)) }

func length(seconds float64) time.Duration {
	return time.Duration(seconds * float64(time.Second)).Round(time.Microsecond)
}

func clock(seconds float64) string { return At(seconds).Format("15:04:05.000") }
func zapTime(seconds float64) string {
	return At(seconds).Format("2006-01-02T15:04:05.000000Z")
}

// Log is a log under construction. Times are seconds after Epoch.
type Log struct {
	strings.Builder
	// Serial numbers the traces. Set it to keep two logs' ids apart.
	Serial int
}

func (l *Log) next() int {
	l.Serial++
	return 1000 + l.Serial
}

// Klog adds a klog line.
func (l *Log) Klog(at float64, source, message string) {
	fmt.Fprintf(l, "I%s       1 %s] %s\n", At(at).Format("0102 15:04:05.000000"), source, message)
}

// Request describes a request to the API server.
type Request struct {
	// Name is the handler: Get, List, Create, Update, Patch or Delete.
	Name, URL, Agent string
	Start, End       float64
	// AuditID is made up if it is empty.
	AuditID string
}

var verbs = map[string]string{"Get": "GET", "List": "LIST", "Create": "POST", "Update": "PUT", "Patch": "PATCH", "Delete": "DELETE"}

// Step words a step of a block.
func Step(name, fields string, start, end float64) string {
	return fmt.Sprintf("---%q %s %dms (%s)", name, fields, length(end-start).Milliseconds(), clock(end))
}

// Nested words the opening of a nested trace in a block that ends at blockEnd.
func Nested(name, fields string, start, blockEnd float64) string {
	return fmt.Sprintf("[%q %s %dms (%s)", name, fields, length(blockEnd-start).Milliseconds(), clock(start))
}

// Block adds a Trace block with any name and fields.
func (l *Log) Block(name, fields string, start, end float64, lines ...string) {
	id, total := l.next(), length(end-start)
	l.Klog(end+20e-6, "trace.go:236", fmt.Sprintf("Trace[%d]: %q %s (%s) (total time: %dms):", id, name, fields, At(start).Format("02-Jan-2006 15:04:05.000"), total.Milliseconds()))
	for _, line := range lines {
		fmt.Fprintf(l, "Trace[%d]: %s\n", id, line)
	}
	fmt.Fprintf(l, "Trace[%d]: [%s] [%s] END\n", id, total, total)
}

// Handler adds a handler's block, as Kubernetes 1.28 prints it, and returns its audit id.
func (l *Log) Handler(r Request, lines ...string) string {
	if r.AuditID == "" {
		r.AuditID = l.auditID()
	}
	l.Block(r.Name, fmt.Sprintf("accept:application/json, */*,audit-id:%s,client:192.0.2.7,protocol:HTTP/2.0,resource:,scope:resource,url:%s,user-agent:%s,verb:%s",
		r.AuditID, r.URL, r.Agent, verbs[r.Name]), r.Start, r.End, lines...)
	return r.AuditID
}

func (l *Log) auditID() string { return fmt.Sprintf("%08x-0000-4000-8000-00000000abcd", l.next()) }

// Get adds a read of a config map that waited for storage throughout.
func (l *Log) Get(name string, start, end float64) string {
	return l.Handler(Request{Name: "Get", URL: "/api/v1/namespaces/shop/configmaps/" + name, Agent: "operator/v1", Start: start, End: end},
		Step("About to write a response", "", start, end))
}

// Audit adds an audit event and returns its id. annotations are keys and values in turn.
func (l *Log) Audit(r Request, status int, annotations ...string) string {
	if r.AuditID == "" {
		r.AuditID = l.auditID()
	}
	var pairs []string
	for i := 0; i < len(annotations); i += 2 {
		pairs = append(pairs, fmt.Sprintf("%q:%q", annotations[i], annotations[i+1]))
	}
	fmt.Fprintf(l, `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Request","auditID":%q,"stage":"ResponseComplete","requestURI":%q,"verb":%q,`+
		`"user":{"username":"alice"},"sourceIPs":["192.0.2.7"],"userAgent":%s,"responseStatus":{"code":%d},"requestObject":{"data":{"password":"hunter2"}},`+
		`"requestReceivedTimestamp":%q,"stageTimestamp":%q,"annotations":{%s}}`+"\n",
		r.AuditID, r.URL, strings.ToLower(r.Name), quote(r.Agent), status, zapTime(r.Start), zapTime(r.End), strings.Join(pairs, ","))
	return r.AuditID
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always can be
	return string(quoted)
}

// Zap adds a line of etcd's log. fields are keys and string values in turn.
func (l *Log) Zap(at float64, message string, fields ...string) {
	fmt.Fprintf(l, `{"level":"info","ts":%q,"caller":"etcdserver/server.go:1","msg":%s`, zapTime(at), quote(message))
	for i := 0; i < len(fields); i += 2 {
		fmt.Fprintf(l, `,%q:%s`, fields[i], quote(fields[i+1]))
	}
	l.WriteString("}\n")
}

// MemberID is the id of the nth member.
func MemberID(n int) string { return fmt.Sprintf("a00000000000000%d", n) }

// StartUp adds the lines with which the nth member of a cluster of some voters starts.
func (l *Log) StartUp(at float64, n, voters int) {
	l.Zap(at, "starting an etcd server", "etcd-version", "3.5.12", "name", "cp"+strconv.Itoa(n))
	l.Zap(at+0.01, "starting local member", "local-member-id", MemberID(n), "cluster-id", "c1")
	l.Voters(at+0.02, n, voters)
	l.Zap(at+1, MemberID(n)+" is starting a new election at term 1")
	l.Zap(at+1.01, "raft.node: "+MemberID(n)+" elected leader "+MemberID(0)+" at term 2")
	l.Zap(at+1.02, "ready to serve client requests")
}

// Voters adds a change of membership.
func (l *Log) Voters(at float64, n, voters int) {
	l.Zap(at, MemberID(n)+" switched to configuration voters=("+strings.TrimSpace(strings.Repeat("7 ", voters))+")")
}

// Trace adds an etcd trace record with one step that fills it.
func (l *Log) Trace(operation, detail, step string, start, end float64) {
	id, total := l.next(), length(end-start)
	fmt.Fprintf(l, `{"level":"info","ts":%q,"caller":"traceutil/trace.go:171","msg":"trace[%d] %s","detail":%s,"duration":"%s","start":%q,"end":%q,"steps":[%s],"step_count":1}`+"\n",
		zapTime(end), id, operation, quote(detail), total, zapTime(start), zapTime(end), quote(fmt.Sprintf("trace[%d] '%s'  (duration: %s)", id, step, total-50*time.Microsecond)))
}

// Range adds a read that waited for raft.
func (l *Log) Range(key, rangeEnd string, start, end float64) {
	l.Trace("range", fmt.Sprintf("{range_begin:%s; range_end:%s; response_count:1; response_revision:9; }", key, rangeEnd),
		"agreement among raft nodes before linearized reading", start, end)
}

// Txn adds a transaction that waited for raft, and its request stats if key is not empty.
func (l *Log) Txn(key string, start, end float64) {
	l.Trace("transaction", "{read_only:false; response_revision:9; number_of_response:1; }", "process raft request", start, end)
	if key != "" {
		l.Stats("Txn", fmt.Sprintf(`compare:<target:MOD key:%q mod_revision:8 > success:<request_put:<key:%[1]q value_size:90 >> failure:<request_range:<key:%[1]q > >`, key), 40, start-20e-6, end+50e-6)
	}
}

// Stats adds a "request stats" record.
func (l *Log) Stats(method, content string, responseSize int, start, end float64) {
	fmt.Fprintf(l, `{"level":"warn","ts":%q,"caller":"v3rpc/interceptor.go:197","msg":"request stats","start time":%q,"time spent":"%s","remote":"192.0.2.9:4100",`+
		`"response type":"/etcdserverpb.KV/%s","request count":1,"request size":90,"response count":0,"response size":%d,"request content":%s}`+"\n",
		zapTime(end), zapTime(start), length(end-start), method, responseSize, quote(content))
}
