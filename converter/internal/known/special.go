package known

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/catalog/failure"
)

// This file holds the code that single rows of the table need.

// excuseLength passes over a length that cannot be read, because etcd 3.5 prints "2 seconds ago".
func excuseLength(line *logline.Line, p *record.Parsed) {
	if !line.Cut {
		p.Flaw = record.NoFlaw
	}
}

// readIndexTimeout knows the usual length, which etcd's text log leaves out: five seconds and two election time-outs.
func readIndexTimeout(line *logline.Line, p *record.Parsed) {
	const usual = 7 * stamp.Second
	if line.Members != nil {
		timeout := row{event: record.ReadIndexTimeout, took: []string{"timeout"}}
		timeout.makeEvent(fields{line: line}, p)
		return
	}
	if p.SetEvent(usual, record.Event{Type: record.ReadIndexTimeout, Message: line.Message}); p.Record != nil {
		p.Record.Guessed = true
	}
}

// readVoters reads "voters=(1 2 3) learners=(4)", in which raft prints the ids in decimal.
func readVoters(line *logline.Line, p *record.Parsed) {
	list := func(name string) (ids []string, isWhole bool) {
		_, rest, _ := strings.Cut(line.Message, name+"=(")
		numbers, _, isWhole := strings.Cut(rest, ")")
		for number := range strings.FieldsSeq(numbers) {
			id, _ := strconv.ParseUint(number, 10, 64) // 0 if it is none, which still counts
			ids = append(ids, strconv.FormatUint(id, 16))
		}
		return ids, isWhole
	}
	if voters, isWhole := list("voters"); isWhole {
		learners, _ := list("learners")
		p.Identity = &record.Identity{Voters: len(voters)}
		p.AddSignal(record.Event{Signal: evidence.Configured, Message: strings.Join(voters, " ") + ";" + strings.Join(learners, " ")})
	}
}

// readPublished finds the member's name, for a log whose first lines are cut off.
func readPublished(line *logline.Line, p *record.Parsed) {
	if attributes, hasName := strings.CutPrefix(line.Member("local-member-attributes"), "{Name:"); hasName {
		p.Identity.Name, _, _ = strings.Cut(attributes, " ")
	}
}

func byAlarm(f fields, event *record.Event) bool {
	if strings.Contains(f.line.Message+f.line.Member("alarm"), "CORRUPT") {
		event.Signal = evidence.CorruptionCleared
	}
	return true
}

// longBackOff matches the kubelet's wait before the fifth start in a row, or a later one. A healthy boot can take two or three.
var longBackOff = regexp.MustCompile(`(?i)back-off \dm`)

var podOfVolume = regexp.MustCompile(`\) pod \\?"([\w.-]+)`)

// byPodAndReason tells a workload that does not run from a crash loop of the control plane.
func byPodAndReason(f fields, event *record.Event) bool {
	text := wholeText(f.line)
	if found := podOfVolume.FindStringSubmatch(text); found != nil && strings.Contains(text, "not found") {
		event.Subject = evidence.Subject{Type: evidence.SubjectPod, Name: found[1]}
	}
	reasons := slices.DeleteFunc(failure.Phrases(text), func(phrase string) bool { return failure.Of(phrase) != failure.Other })
	if event.Subject.Name == "" || len(reasons) == 0 {
		return false
	}
	event.Message = reasons[0]
	if onlyControlPlanePod(f, event) {
		event.Signal = evidence.CrashLooping
		return longBackOff.MatchString(text) && reasons[0] == "CrashLoopBackOff"
	}
	return true
}

// nameBothClusters words the line as etcd's text log does. The peer's id is in a field that is named for something else.
func nameBothClusters(f fields, event *record.Event) bool {
	event.Message += " (got " + f.get("remote-peer-cluster-id") + " want " + f.get("local-member-cluster-id") + ")"
	event.Subject = evidence.Subject{Type: evidence.SubjectMember, Name: f.get("remote-peer-server-name")}
	return true
}

// nameOutvoted names the member whose hash differs from that of a majority. Without one, etcd lists every group of members in turn.
func nameOutvoted(f fields, event *record.Event) bool {
	ids := strings.Trim(f.get("peer-ids"), `[]"`)
	if f.get("quorum-exist") == "true" && !strings.Contains(ids, ",") {
		event.Subject = evidence.Subject{Type: evidence.SubjectMember, Name: ids}
	}
	return true
}

// onlyIfFaultIsNamed leaves out a connection that just ended, as a probe's or a cancelled dial's does.
func onlyIfFaultIsNamed(_ fields, event *record.Event) bool {
	return failure.Read(event.Message).Fault != failure.Other
}

// unlessFaultIsNamed leaves a cache that cannot be filled to the reason for that, if the line gives one.
func unlessFaultIsNamed(_ fields, event *record.Event) bool {
	if failure.Read(event.Message).Fault != failure.Other {
		event.Signal = evidence.Failed
	}
	return !failure.IsHarmless(event.Message)
}

// unlessDelegated finds the calls in which the "webhook" is the API server, as it is for a kubelet.
func unlessDelegated(f fields, event *record.Event) bool {
	if strings.Contains(event.Message, "/subjectaccessreviews") || strings.Contains(event.Message, "/tokenreviews") {
		event.Signal = evidence.APIUnreachable
		return onlyIfNoAnswer(f, event)
	}
	return failure.Of(event.Message) != failure.Cancelled
}

// onlyIfStorageIsSilent leaves out a refused connection, which k3s and RKE2 meet at every start.
func onlyIfStorageIsSilent(_ fields, event *record.Event) bool {
	kind := failure.Of(event.Message)
	if kind.NamesFault() {
		event.Signal = evidence.Failed
		return true
	}
	event.Message = failure.MainPhrase(event.Message)
	return kind == failure.Timeout || kind.ShowsSickStorage()
}

func readDatabaseSize(line *logline.Line, p *record.Parsed) {
	if size, err := strconv.ParseInt(line.Member("current-db-size-bytes"), 10, 64); err == nil {
		p.AddSignal(record.Event{Signal: evidence.DatabaseSize, Amount: size})
	}
}

func readAlarm(line *logline.Line, p *record.Parsed) {
	event := record.Event{Signal: evidence.UnreadAlarm}
	switch text := line.Message + line.Member("alarm"); {
	case strings.Contains(text, "NOSPACE"):
		event.Signal, event.Message = evidence.NoSpace, "the alarm NOSPACE is raised"
	case strings.Contains(text, "CORRUPT"):
		event.Signal, event.Message = evidence.Failed, "the alarm CORRUPT is raised"
	default:
		describeUnread(fields{line: line}, &event)
	}
	p.AddSignal(event)
}

// lostIfRefused tells a peer that is not running from one that the network does not reach.
func lostIfRefused(f fields, event *record.Event) bool {
	reason := f.line.Message + " " + f.get("error")
	if failure.Read(reason).Marks.Has(failure.Refused) || slices.Contains(failure.Phrases(reason), "no such host") {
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
	event.Message = cmp.Or(failure.MainPhrase(f.line.Message), "its text is left out, since it may hold a stored value")
	if task, _, _ := strings.Cut(f.line.Message, ": "); task == "Compact failed" {
		event.Message = task + ": " + event.Message
	}
	isClientsOwn := failure.Of(event.Message) == failure.Cancelled || failure.Of(event.Message) == failure.EtcdOther
	isByDesign := strings.Contains(f.line.Message, "has been compacted") || strings.Contains(f.line.Message, "code = Unimplemented")
	return !isClientsOwn && !isByDesign
}

// judgeRefusedLogin tells an authenticator that does not answer from one that says no.
func judgeRefusedLogin(_ fields, event *record.Event) bool {
	if !gotNoAnswer(event.Message) && !failure.Read(event.Message).Marks.Has(failure.ProviderDown) {
		event.Signal = evidence.LoginRefused
	}
	return failure.Of(event.Message) != failure.Cancelled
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
	if strings.Contains(event.Message, "Unauthorized") {
		event.Signal = evidence.LoginRefused
		return true
	}
	return gotNoAnswer(event.Message) || failure.Read(event.Message).Fault == failure.Certificate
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
	namespace, pod := path.Split(event.Subject.Name)
	event.Subject.Name = pod
	// An application may have a pod that is named etcd-0, but none that is named after the other programs.
	isInPlace := namespace == "" || namespace == "kube-system/" || strings.HasPrefix(namespace, "openshift-") || kube.ProgramOfPod(pod) != attr.Etcd
	return kube.IsControlPlanePod(pod) && isInPlace && f.get("probeType") != "Startup"
}

func onlyKillForProbe(f fields, event *record.Event) bool {
	return onlyControlPlanePod(f, event) && strings.Contains(f.get("containerMessage"), " probe")
}
