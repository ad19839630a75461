// Package etcdlog parses the lines of an etcd server's log.
package etcdlog

import (
	"strings"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

// Line is a structured log line, whether it was written as JSON or for a console.
type Line struct {
	Time            stamp.Time
	Caller, Message string
	Fields          []jsonscan.Member
	// Cut is set when the line did not reach its end.
	Cut bool
}

func (l *Line) field(key string) jsonscan.Member {
	for _, m := range l.Fields {
		if m.Key == key {
			return m
		}
	}
	return jsonscan.Member{Raw: `""`}
}

func (l *Line) text(key string) string { return l.field(key).Text() }

// Parse reads a structured line. Its Component is unset if nothing shows the line to be etcd's.
func Parse(l *Line) record.Parsed {
	p := record.Parsed{Component: record.EtcdServer, Time: l.Time}
	switch {
	case strings.HasPrefix(l.Message, "trace[") || l.Message == "trace" && (l.Cut || l.text("trace_id") != ""):
		parseTrace(l, &p)
	case l.Message == "apply request took too long" || l.Message == "failed to apply request":
		parseWarning(l, &p)
	case l.Message == "request stats":
		parseStats(l, &p)
	case parseNotice(l, &p):
	case l.Cut && l.Message == "" && (isSlowWorkCaller(l.Caller) || l.text("detail") != ""):
		p.Flaw = record.CutRecord
	case l.text("time spent") != "" || l.text("took") != "" && l.text("request") != "":
		p.Flaw = record.BadValue // the fields of slow work, under a message that was mangled
	case !isServerCaller(l.Caller):
		p.Component = record.Unrecognised
	}
	if p.Flaw == record.BadValue && l.Cut {
		p.Flaw = record.CutRecord
	}
	return p
}

func isSlowWorkCaller(caller string) bool {
	return strings.Contains(caller, "trace") || strings.Contains(caller, "/util.go") || strings.Contains(caller, "v3rpc/interceptor.go") || strings.Contains(caller, "wal/wal.go")
}

func isServerCaller(caller string) bool {
	folder, _, _ := strings.Cut(caller, "/")
	switch folder {
	case "etcdserver", "etcdmain", "embed", "mvcc", "rafthttp", "raft", "v3rpc", "wal", "membership",
		"fileutil", "traceutil", "txn", "v3compactor", "backend", "snap", "etcdhttp", "read", "v3", "osutil":
		return true
	}
	return false
}

func parseWarning(l *Line, p *record.Parsed) {
	e := &record.Etcd{}
	var took string
	for _, m := range l.Fields {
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
	if !ok || duration < 0 || p.Time.Form == stamp.None || cut && e.Request == "" {
		p.Flaw = record.BadValue
		return
	}
	id := record.Hash(record.KindEtcdWarning).Int(p.Time.Nanos).Int(duration).Text(e.Request)
	p.Record = &record.Record{Kind: record.KindEtcdWarning, ID: uint64(id), Start: p.Time.Nanos - duration,
		Duration: duration, Coarse: p.Time.Coarse, Incomplete: cut, Etcd: e}
}

func parseStats(l *Line, p *record.Parsed) {
	e := &record.Etcd{RequestCount: -1, RequestSize: -1, ResponseCount: -1, ResponseSize: -1}
	var start stamp.Time
	var spent string
	for _, m := range l.Fields {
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
	if !ok || duration < 0 || start.Form == stamp.None || e.Method == "" {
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
