package known

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// This file holds the code that single rows of the table need.

// readSnapshotToClient passes over a length that cannot be read, because etcd 3.5 prints "2 seconds ago".
func readSnapshotToClient(line *logline.Line, p *record.Parsed) {
	transfer := row{event: record.SnapshotTransfer, took: []string{"took"}}
	transfer.makeEvent(fields{line: line}, p)
	if !line.Cut {
		p.Flaw = record.NoFlaw
	}
}

func readVoters(line *logline.Line, p *record.Parsed) {
	_, rest, _ := strings.Cut(line.Message, "voters=(")
	if voters, _, whole := strings.Cut(rest, ")"); whole {
		p.Identity = &record.Identity{Voters: len(strings.Fields(voters))}
	}
}

func readCompaction(line *logline.Line, p *record.Parsed) {
	compaction := row{event: record.Compaction, took: []string{"took"}}
	compaction.makeEvent(fields{line: line}, p)
	if size, err := strconv.ParseInt(line.Member("current-db-size-bytes"), 10, 64); err == nil {
		p.AddSignal(record.Event{Signal: evidence.DatabaseSize, Amount: size})
	}
}

func readAlarm(line *logline.Line, p *record.Parsed) {
	const noSpace = "NOSPACE"
	if strings.Contains(line.Message+line.Member("alarm"), noSpace) {
		p.AddSignal(record.Event{Signal: evidence.NoSpace, Message: "the alarm " + noSpace + " is raised"})
		return
	}
	event := record.Event{Signal: evidence.UnreadAlarm}
	describeUnread(fields{line: line}, &event)
	p.AddSignal(event)
}

// lostIfRefused tells a peer that is not running from one that the network does not reach.
func lostIfRefused(f fields, event *record.Event) bool {
	reason := f.line.Message + " " + f.get("error")
	if strings.Contains(reason, "connection refused") || strings.Contains(reason, "no such host") {
		event.Signal = evidence.PeerLost
	}
	return true
}

// readDrift takes a drift of the same order as the round trip for a delay.
func readDrift(f fields, event *record.Event) bool {
	event.Amount, _ = stamp.Duration(f.get("clock-drift"))
	if roundTrip, _ := stamp.Duration(f.get("rtt")); 2*roundTrip > event.Amount {
		event.Signal = evidence.PeerSlow
	}
	return true
}

// keepOnlyPhrases serves kine, whose errors may hold a stored value. A call that its client gave up is no failure of kine's.
func keepOnlyPhrases(f fields, event *record.Event) bool {
	event.Message = failure.MainPhrase(f.line.Message)
	isClientsOwn := failure.Of(event.Message) == failure.Cancelled || failure.Of(event.Message) == failure.EtcdOther
	return !isClientsOwn && !strings.Contains(f.line.Message, "has been compacted")
}

// judgeRefusedLogin leaves out wrong tokens. An expired certificate may be one client's, or all the control plane's.
func judgeRefusedLogin(f fields, event *record.Event) bool {
	if strings.Contains(event.Message, "certificate has expired") {
		event.Signal = evidence.UnreadAlarm
		return describeUnread(f, event)
	}
	return gotNoAnswer(event.Message)
}

func gotNoAnswer(message string) bool {
	kind := failure.Of(message)
	return kind == failure.Timeout || kind == failure.Unreachable
}

// onlyIfNoAnswer leaves out conflicts, and passes on an error of storage's as such.
func onlyIfNoAnswer(_ fields, event *record.Event) bool {
	if failure.Of(event.Message).ShowsSickStorage() {
		event.Signal, event.Message = evidence.StorageFailed, failure.MainPhrase(event.Message)
		return true
	}
	return gotNoAnswer(event.Message)
}

// unlessCancelled leaves out a program that gives its lease up as it stops.
func unlessCancelled(_ fields, event *record.Event) bool {
	return failure.Of(event.Message) != failure.Cancelled
}

// describeFailedCheck leaves out the checks that fail by design during a start or a stop.
func describeFailedCheck(f fields, event *record.Event) bool {
	isByDesign := strings.Contains(event.Message, "shutdown") || strings.Contains(event.Message, "poststarthook")
	return !isByDesign && describeUnread(f, event)
}

// onlyIfLong leaves out the brief waits that a busy client has all the time.
func onlyIfLong(f fields, event *record.Event) bool {
	event.Message = "client-side throttling" // the rest is a URL
	isOwnLimit := !strings.Contains(f.get("reason"), "Retry-After") && !strings.Contains(f.get("reason"), "retry-after")
	return f.length >= stamp.Second && isOwnLimit
}

// nameConversion turns "example.org/v1, Kind=Widget" into "Widget.example.org".
func nameConversion(f fields, event *record.Event) bool {
	groupVersion, kind, _ := strings.Cut(f.get("kind"), ", Kind=")
	group, _, _ := strings.Cut(groupVersion, "/")
	event.Subject = evidence.Subject{Type: evidence.SubjectWebhook, Name: strings.TrimPrefix(kind+"."+group, ".")}
	return true
}

var failedAPIService = regexp.MustCompile(`\b(v\d\w*\.[a-z0-9.-]+)\\?"? failed with: `)

func nameAPIService(f fields, event *record.Event) bool {
	found := failedAPIService.FindStringSubmatch(wholeText(f.line))
	if found == nil || failure.Of(wholeText(f.line)) == failure.Rejected { // a conflict over its status
		return false
	}
	event.Subject = evidence.Subject{Type: evidence.SubjectAPIService, Name: found[1]}
	return true
}

func onlyControlPlanePod(f fields, event *record.Event) bool {
	event.Subject.Name = event.Subject.Name[strings.IndexByte(event.Subject.Name, '/')+1:]
	return kube.IsControlPlanePod(event.Subject.Name) && f.get("probeType") != "Startup"
}

func onlyKillForProbe(f fields, event *record.Event) bool {
	return onlyControlPlanePod(f, event) && strings.Contains(f.get("containerMessage"), " probe")
}
