package etcdlog

import (
	"strings"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

// Routine reports, from a glance at the start of a message at level info, that
// Parse would find nothing in it. It may report false for a routine line, never true for another.
func Routine(message string) bool {
	const glance = 10
	if len(message) < glance || strings.HasPrefix(message, "trace") || strings.HasPrefix(message, "Trace[") {
		return false
	}
	switch message[:glance] {
	case "apply requ", "failed to ", "request st", "slow fdata", "timed out ", "leader fai", "finished s", "finished d", "defragment",
		"sent merge", "received a", "successful", "triggering", "applying s", "saved snap", "applied sn", "starting a", "starting l",
		"starting e", "restarting", "added memb", "published ", "establishe", "started as", "raft.node:":
		return false
	}
	for _, c := range []byte(message[:8]) {
		if c-'0' > 9 && c-'a' > 5 {
			return true
		}
	}
	return false // a member's id, which opens raft's sentences
}

// parseNotice reads the structured lines that tell of a stall or of who the member is.
func parseNotice(l *Line, p *record.Parsed) bool {
	switch l.Message {
	case "slow fdatasync":
		timed(l, p, record.SlowSync, "took")
	case "timed out waiting for read index response (local node might have slow network)":
		timed(l, p, record.ReadIndexTimeout, "timeout")
	case "leader failed to send out heartbeat on time; took too long, leader is overloaded likely from slow disk":
		timed(l, p, record.LateHeartbeat, "expected-duration", "exceeded-duration")
	case "finished scheduled compaction":
		timed(l, p, record.Compaction, "took")
	case "finished defragmenting directory", "defragmented":
		timed(l, p, record.Defragmentation, "took")
	case "sent merged snapshot":
		timed(l, p, record.SnapshotTransfer, "took")
	case "received and saved database snapshot":
		timed(l, p, record.SnapshotTransfer, "download-took")
	case "successfully sent database snapshot to client":
		if timed(l, p, record.SnapshotTransfer, "took"); !l.Cut {
			p.Flaw = record.NoFlaw // 3.5 prints "2 seconds ago"
		}
	case "triggering snapshot", "applying snapshot":
		event(p, record.SnapshotBegan, 0, l.Message)
	case "saved snapshot", "saved snapshot to disk", "applied snapshot":
		event(p, record.SnapshotEnded, 0, l.Message)
	case "starting an etcd server":
		p.Identity = &record.Identity{Version: l.text("etcd-version"), Name: l.text("name")}
		event(p, record.Started, 0, l.Message+" "+p.Identity.Name)
	case "starting local member", "restarting local member", "starting etcd server", "added member",
		"published local member to cluster through raft", "established TCP streaming connection with remote peer":
		p.Identity = &record.Identity{Version: l.text("local-server-version"),
			MemberID: l.text("local-member-id"), ClusterID: l.text("cluster-id")}
	case "started as single-node; fast-forwarding election ticks":
		p.Identity = &record.Identity{MemberID: l.text("local-member-id"), Voters: 1}
	default:
		return parseRaft(l.Message, p)
	}
	return true
}

// timed makes an event whose duration is the sum of the named fields.
func timed(l *Line, p *record.Parsed, kind record.EventType, durationKeys ...string) {
	var total int64
	for _, key := range durationKeys {
		duration, ok := stamp.Duration(l.text(key))
		if !ok {
			p.Flaw = record.BadValue
			return
		}
		total += duration
	}
	if event(p, kind, total, l.Message); p.Record == nil {
		return
	}
	for _, m := range l.Fields {
		switch m.Key {
		case "level", "ts", "caller", "msg", "message", "logger":
		default:
			if !m.IsNested() && !m.Cut {
				p.Record.Event.Fields = append(p.Record.Event.Fields, record.Field{Key: m.Key, Value: m.Text()})
			}
		}
	}
}

func event(p *record.Parsed, kind record.EventType, duration int64, message string) {
	if p.Time.Form == stamp.None || duration < 0 {
		p.Flaw = record.BadValue
		return
	}
	p.Record = record.NewEvent(p.Time, duration, record.Event{Type: kind, Message: message})
}

// parseRaft reads the raft library's sentences, which begin with the member's id.
func parseRaft(message string, p *record.Parsed) bool {
	member, rest, _ := strings.Cut(strings.TrimPrefix(message, "raft.node: "), " ")
	if len(member) < 8 || len(member) > 16 || strings.Trim(member, "0123456789abcdef") != "" {
		return false
	}
	identity := record.Identity{MemberID: member}
	switch {
	case strings.HasPrefix(rest, "is starting a new election"), strings.HasPrefix(rest, "lost leader"):
		event(p, record.LeaderLost, 0, message)
	case strings.HasPrefix(rest, "elected leader"):
		event(p, record.LeaderElected, 0, message)
	case strings.HasPrefix(rest, "changed leader"):
		event(p, record.LeaderChanged, 0, message)
	case strings.HasPrefix(rest, "switched to configuration voters=("):
		voters, _, closed := strings.Cut(rest[len("switched to configuration voters=("):], ")")
		if closed {
			identity.Voters = len(strings.Fields(voters))
		}
	case strings.HasPrefix(rest, "as single-node"):
		identity.Voters = 1
	case !strings.HasPrefix(rest, "became "):
		return false
	}
	p.Identity = &identity
	return true
}
