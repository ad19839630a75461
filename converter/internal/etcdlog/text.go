package etcdlog

import (
	"strings"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

// ParseText reads the "package: message" of the text log that etcd 3.3 and 3.4 write.
func ParseText(at stamp.Time, text string) record.Parsed {
	p := record.Parsed{Component: record.EtcdServer, Time: at}
	source, message, _ := strings.Cut(strings.TrimSpace(text), ": ")
	message = strings.TrimSpace(message)
	between := func(before, after string) string {
		_, rest, _ := strings.Cut(message, before)
		value, _, _ := strings.Cut(rest, after)
		return value
	}
	timedText := func(kind record.EventType, logged string, extra int64) {
		if duration, ok := stamp.Duration(logged); ok {
			event(&p, kind, duration+extra, message)
		} else {
			p.Flaw = record.CutRecord
		}
	}
	has := func(prefix string) bool { return strings.HasPrefix(message, prefix) }
	switch {
	case has(`request "`) || has("read-only range request") || has("read-only txn request"):
		parseTextWarning(message, &p)
	case has("apply entries took too long"):
		warning(&p, &record.Etcd{Request: "entries:" + between(" for ", " ")}, between("[", " "), false)
	case has("sync duration of "):
		timedText(record.SlowSync, between("of ", ","), 0)
	case has("failed to send out heartbeat on time"):
		interval, _ := stamp.Duration(between("exceeded the ", " "))
		timedText(record.LateHeartbeat, strings.TrimSuffix(between("timeout for ", ","), ")"), 2*interval)
	case has("finished scheduled compaction"):
		timedText(record.Compaction, between("(took ", ")"), 0)
	case has("starting to defragment"):
		event(&p, record.DefragmentationBegan, 0, message)
	case has("finished defragmenting"):
		event(&p, record.DefragmentationEnded, 0, message)
	case has("start to snapshot"), has("applying snapshot at index"):
		event(&p, record.SnapshotBegan, 0, message)
	case has("saved snapshot at index"), has("finished applying incoming snapshot"):
		event(&p, record.SnapshotEnded, 0, message)
	case has("etcd Version: "):
		p.Identity = &record.Identity{Version: between(": ", " ")}
		event(&p, record.Started, 0, message)
	case has("name = "):
		p.Identity = &record.Identity{Name: between("= ", " ")}
	case has("starting member "), has("restarting member "):
		p.Identity = &record.Identity{MemberID: between("member ", " "), ClusterID: between("cluster ", " ")}
	case parseRaft(message, &p):
	case !isServerCaller(source) && source != "INFO":
		p.Component = record.Unrecognised
	}
	return p
}

func parseTextWarning(message string, p *record.Parsed) {
	const tail = " took too long ("
	body, took, ok := cutLast(message, tail)
	took, _, closed := strings.Cut(took, ")")
	if !ok || !closed {
		p.Flaw = record.CutRecord
		return
	}
	e := &record.Etcd{}
	e.Prefix, body, _ = strings.Cut(body, `request "`)
	request, result, _ := strings.Cut(strings.TrimSuffix(body, `"`), `" with result "`)
	e.Request = request
	if strings.Contains(request, `:\"`) { // a paste may have lost the outer escaping
		e.Request = jsonscan.Unescape(request)
	}
	if failure, failed := strings.CutPrefix(jsonscan.Unescape(result), "error:"); failed {
		e.Error = failure
	} else {
		e.Response = failure
	}
	warning(p, e, took, false)
}

func cutLast(s, separator string) (before, after string, found bool) {
	if at := strings.LastIndex(s, separator); at >= 0 {
		return s[:at], s[at+len(separator):], true
	}
	return s, "", false
}
