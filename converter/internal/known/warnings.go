package known

import (
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog/failure"
)

// longestPattern bounds what tells one line that is not understood from another.
const longestPattern = 60

// readWarning reads a warning or an error that no row opens.
func readWarning(line *logline.Line, p *record.Parsed) {
	text := wholeText(line)
	kind := failure.Of(text)
	if kind.ShowsSickStorage() {
		p.AddSignal(record.Event{Signal: evidence.StorageFailed, Message: failure.MainPhrase(text)})
		return
	}
	if failure.WebhookIn(strings.ReplaceAll(text, `\"`, `"`)) != "" {
		return // it repeats the line of the call itself
	}
	if e, values := findAnywhere(text); e != nil {
		e.apply(fields{line: line, values: values}, p)
		if p.Record != nil {
			return
		}
	}
	switch {
	case kind == failure.Configuration && line.Level < logline.Error:
		// The process has gone on without that setting.
	case kind.NamesFault():
		p.AddSignal(record.Event{Signal: evidence.Failed, Message: quote(line), Subject: otherParty(line, text)})
	case kind == failure.Unreachable && p.Component == record.Klog && callToAPI.MatchString(text):
		p.AddSignal(record.Event{Signal: evidence.APIUnreachable, Message: quote(line)})
	case isAboutWorkloads(line.Caller):
	case kind == failure.Unreachable && p.Component == record.Klog && strings.Contains(text, ":2379: "):
		p.AddSignal(record.Event{Signal: evidence.StorageFailed, Message: failure.MainPhrase(text)})
	default:
		readUnknown(line, p)
	}
}

// callToAPI matches client-go's account of a request for one of Kubernetes' own resources.
var callToAPI = regexp.MustCompile(`(Get|Put|Post|Patch|Delete) \\?"?https://[^/ ]+/(api/v1|apis/[a-z.]*(k8s\.io|apps|batch|policy)/v\w+)/`)

// workloadFiles begin the names of the source files in which the kubelet, the scheduler and the controllers tell of single pods and
// objects. k3s runs them all in one process with the API server, so the writer does not show this.
var workloadFiles = strings.Fields(`kubelet kuberuntime pod_ remote_runtime remote_image log.go prober dns.go cri_stats cadvisor eviction_manager
	container_ nestedpending reconciler secret.go configmap.go projected.go empty_dir csi_ fsHandler manager.go upgradeaware
	horizontal replica_ deployment_controller job_controller cronjob stateful_ daemon_controller certificate_controller pv_controller
	endpointslice_controller endpoints_controller schedule_one framework.go garbagecollector namespace_controller actual_state_of_world`)

func isAboutWorkloads(file string) bool {
	return slices.ContainsFunc(workloadFiles, func(start string) bool { return strings.HasPrefix(file, start) })
}

// readUnknown is the last place for a warning or an error: it is known to be harmless, or else not understood.
func readUnknown(line *logline.Line, p *record.Parsed) {
	text := wholeText(line)
	event := record.Event{Signal: evidence.UnreadWarning}
	switch {
	case failure.IsHarmless(text):
		return
	case failure.IsAlarming(text):
		event.Signal = evidence.UnreadAlarm
	case line.Level >= logline.Error || line.Member("error") != "": // etcd logs most errors as warnings
		event.Signal = evidence.UnreadError
	}
	describeUnread(fields{line: line}, &event)
	p.AddSignal(event)
}

// readDiscarded takes a line that its row has no use for. It is harmless only while it is rare. Each
// caller is counted by itself, so that scanners on a port do not add up to a client that keeps failing.
func readDiscarded(line *logline.Line, caller evidence.Subject, p *record.Parsed) {
	if failure.IsHarmless(wholeText(line)) || isAboutWorkloads(line.Caller) {
		return
	}
	event := record.Event{Signal: evidence.Discarded}
	describeUnread(fields{line: line}, &event)
	if host, _, err := net.SplitHostPort(caller.Name); err == nil {
		event.Subject.Name, event.Message = event.Subject.Name+" "+host, event.Message+", from "+host
	}
	p.AddSignal(event)
}

var failedLookup = regexp.MustCompile(`lookup ([\w.-]+)(?: on (\S+):53)?: `)

// readLookup adds the reason to a complaint about a peer or about storage, if that is a name.
func readLookup(line *logline.Line, p *record.Parsed) {
	if p.Record == nil || p.Record.Event == nil || p.Beside != nil {
		return
	}
	if e := p.Record.Event; e.Signal != evidence.PeerSlow && e.Signal != evidence.PeerLost && e.Type != record.EtcdUnreachable {
		return
	}
	text := wholeText(line)
	found := failedLookup.FindStringSubmatchIndex(text)
	if found == nil {
		return
	}
	culprit := text[found[2]:found[3]]
	if found[4] >= 0 && failure.Read(text).Marks.Has(failure.ResolverFailed) {
		culprit = text[found[4]:found[5]]
	}
	p.AddSignal(record.Event{Signal: evidence.LookupFailed, Message: logline.Quote(text[found[0]:]), Subject: evidence.Subject{Type: evidence.SubjectAddress, Name: culprit}})
}

var storageKey = regexp.MustCompile(`unable to transform key \\?"([^"\\]+)`)

// otherParty returns the member, or the resource, that an error is about.
func otherParty(line *logline.Line, text string) evidence.Subject {
	if id := line.Member("remote-peer-id"); id != "" {
		return evidence.Subject{Type: evidence.SubjectMember, Name: id}
	}
	if found := storageKey.FindStringSubmatch(text); found != nil {
		object, _ := kube.ParseEtcdKey(found[1], "")
		return evidence.Subject{Type: evidence.SubjectResource, Name: object.Resource}
	}
	return evidence.Subject{}
}

// quote returns a line's words for a report.
func quote(line *logline.Line) string {
	text := strings.TrimPrefix(wholeText(line), `"Unhandled Error" err=`)
	if text == "<" {
		return "an error of several lines, which follow"
	}
	return logline.Quote(strings.TrimSuffix(text, ` logger="UnhandledError"`))
}

// wholeText is the message with its error, which a structured line has apart.
func wholeText(line *logline.Line) string {
	if cause := line.Member("error") + line.Member("err"); cause != "" {
		return line.Message + ": " + cause
	}
	return line.Message
}

func describeUnread(f fields, event *record.Event) bool {
	text := quote(f.line)
	event.Message = text
	event.Subject = evidence.Subject{Type: evidence.SubjectText, Name: words.Clip(withoutValues(words.Clip(text, 2*longestPattern)), longestPattern)}
	return text != ""
}

// withoutValues blanks what differs between two lines that say the same: words with digits in them, and names quoted in an error.
func withoutValues(text string) string {
	all := strings.Fields(text)
	for i, word := range all {
		if strings.ContainsAny(word, "0123456789") || strings.HasPrefix(word, `\"`) {
			all[i] = "#"
		}
	}
	return strings.Join(all, " ")
}
