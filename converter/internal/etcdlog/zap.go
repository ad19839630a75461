// Package etcdlog parses the lines of an etcd server's log.
//
// etcd has logged in three forms: plain text, zap's JSON and zap's console format. Each is first reduced to a
// logline.Line. One reader for each message then serves all forms: the trace, the warning that a request took too
// long, and the request's stats. Describe turns any of the three into the same description of a call, which is
// what the join compares.
package etcdlog

import (
	"strings"

	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

// ReadUnknown judges a line whose message we do not know. It may be slow work that
// was cut or mangled, a routine line of etcd's, or no line of etcd's at all.
func ReadUnknown(l *logline.Line, p *record.Parsed) {
	lostItsMessage := l.Cut && l.Message == ""
	hasSlowWorkFields := l.Member("time spent") != "" || l.Member("took") != "" && l.Member("request") != ""
	switch {
	case lostItsMessage && (isSlowWorkCaller(l.Caller) || l.Member("detail") != ""):
		p.Flaw = record.CutRecord
	case hasSlowWorkFields:
		p.Flaw = record.BadValue
	case !IsServerCaller(l.Caller):
		p.Component = record.Unrecognised
	}
}

func isSlowWorkCaller(caller string) bool {
	for _, part := range []string{"trace", "/util.go", "v3rpc/interceptor.go", "wal/wal.go"} {
		if strings.Contains(caller, part) {
			return true
		}
	}
	return false
}

// IsServerCaller tells the code of an etcd server from that of other programs that log alike.
func IsServerCaller(caller string) bool {
	folder, _, _ := strings.Cut(caller, "/")
	switch folder {
	case "etcdserver", "etcdmain", "embed", "mvcc", "rafthttp", "raft", "v3rpc", "wal", "membership",
		"fileutil", "traceutil", "txn", "v3compactor", "backend", "snap", "etcdhttp", "read", "v3", "osutil":
		return true
	}
	return false
}

// ReadWarning reads "apply request took too long".
func ReadWarning(l *logline.Line, p *record.Parsed) {
	e := &record.Etcd{}
	var took string
	for _, m := range l.Members {
		switch m.Key {
		case "took":
			took = m.Text()
		case "expected-duration":
			e.Expected = m.Text()
		case "prefix":
			e.Prefix = m.Text()
		case "request":
			e.Request = m.Partial()
		case "response":
			e.Response = m.Text()
		case "error":
			e.Error = m.Text()
		}
	}
	warning(p, e, took, l.Cut)
}

func warning(p *record.Parsed, e *record.Etcd, took string, cut bool) {
	duration, ok := stamp.Duration(took)
	timed := ok && duration >= 0 && p.Time.Form != stamp.None
	if !timed || cut && e.Request == "" {
		p.Flaw = record.BadValue
		return
	}
	id := record.Hash(record.KindEtcdWarning).Int(p.Time.Nanos).Int(duration).Text(e.Request)
	p.Record = &record.Record{Kind: record.KindEtcdWarning, ID: uint64(id), Start: p.Time.Nanos - duration,
		Duration: duration, Coarse: p.Time.Coarse, Incomplete: cut, Etcd: e}
}

// ReadStats reads "request stats".
func ReadStats(l *logline.Line, p *record.Parsed) {
	e := &record.Etcd{RequestCount: -1, RequestSize: -1, ResponseCount: -1, ResponseSize: -1}
	var start stamp.Time
	var spent string
	for _, m := range l.Members {
		switch m.Key {
		case "start time":
			start = stamp.Parse(m.Text())
		case "time spent":
			spent = m.Text()
		case "remote":
			e.Remote = m.Text()
		case "response type":
			e.Method = strings.TrimPrefix(m.Text(), "/")
		case "request count":
			e.RequestCount = m.Int()
		case "request size":
			e.RequestSize = m.Int()
		case "response count":
			e.ResponseCount = m.Int()
		case "response size":
			e.ResponseSize = m.Int()
		case "request content":
			e.Request = m.Partial()
		}
	}
	duration, ok := stamp.Duration(spent)
	timed := ok && duration >= 0 && start.Form != stamp.None
	if !timed || e.Method == "" {
		p.Flaw = record.BadValue
		return
	}
	if duration < traceThreshold {
		return // at debug level every call is logged
	}
	id := record.Hash(record.KindEtcdStats).Int(start.Nanos).Int(duration).Text(e.Remote).Text(e.Request)
	p.Time = start
	p.Time.Nanos += duration
	p.Record = &record.Record{Kind: record.KindEtcdStats, ID: uint64(id), Start: start.Nanos,
		Duration: duration, Coarse: start.Coarse, Incomplete: l.Cut, Etcd: e}
}
