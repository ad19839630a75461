package inventory

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/period"
)

// Each log begins as an instance of its own. The evidence then joins them, the firmest first:
//
//  1. the same member id, the same pod, or the same record, which shows a copy;
//  2. the same name, whether of a member, a node or a log stream;
//  3. the same file, once rotation is taken off its name, or a file that continues another;
//  4. for an audit log, the audit ids that it shares with one API server.
//
// Two instances are never joined if they have different ids or pods, or if they were
// both writing at once, unless the evidence is of the first kind.

// instance is the logs that are known to be one instance's.
type instance struct {
	logs    []*log
	service string
	// labels and identity hold the first value of each kind that any of the logs has.
	labels   record.Labels
	identity record.Identity
	// own and audit span its own log and its audit log. They are zero if there is none.
	own, audit period.Period
	// into is set once it has been joined to another.
	into *instance

	name      string
	bystander bool
}

func (i *instance) root() *instance {
	for i.into != nil {
		i = i.into
	}
	return i
}

func (i *instance) absorb(other *instance) {
	if i == other {
		return
	}
	i.logs = append(i.logs, other.logs...)
	i.labels, i.identity = i.labels.Over(other.labels), fillIdentity(i.identity, other.identity)
	i.own, i.audit = span(i.own, other.own), span(i.audit, other.audit)
	other.into, other.logs = i, nil
}

func span(a, b period.Period) period.Period {
	if a == (period.Period{}) || b == (period.Period{}) {
		return cmp.Or(a, b)
	}
	return period.Period{Start: min(a.Start, b.Start), End: max(a.End, b.End)}
}

func (i *instance) hasOwnLog() bool {
	return slices.ContainsFunc(i.logs, func(l *log) bool { return !l.origin.Audit && !l.origin.Status })
}

func (i *instance) hasAuditLog() bool {
	return slices.ContainsFunc(i.logs, func(l *log) bool { return l.origin.Audit })
}

// grouping is the instances of one cluster, while they are being joined.
type grouping []*instance

func group(logs []*log) []*instance {
	var g grouping
	for _, l := range logs {
		o := l.origin
		l.instance = &instance{logs: []*log{l}, service: o.Service, labels: o.Labels, identity: o.Identity, own: l.extent()}
		if o.Audit {
			l.instance.own, l.instance.audit = period.Period{}, l.extent()
		}
		g = append(g, l.instance)
	}
	g.join(logs, func(l *log) []string { return []string{l.origin.MemberID} }, isInSameNamespace)
	g.join(logs, func(l *log) []string { return []string{l.origin.Pod} }, isInSameNamespace)
	g.join(logs, fingerprints, agree)
	g.join(logs, givenNames, func(a, b *instance) bool { return agree(a, b) || isReplacement(a, b) })
	g.join(logs, func(l *log) []string { return []string{l.place} }, mayBeOne)
	g.join(logs, allNames, mayBeOne)
	g.joinContinuations()
	g.joinAuditLogs()
	g.joinLoneStatus()
	for _, l := range logs {
		l.instance = l.instance.root()
	}
	return g.left()
}

func (g grouping) left() []*instance {
	return slices.DeleteFunc(slices.Clone(g), func(i *instance) bool { return i.into != nil })
}

// join joins the instances of one service whose logs share a key, where a test allows it.
func (grouping) join(logs []*log, keys func(*log) []string, allows func(a, b *instance) bool) {
	// mostTried keeps thousands of logs with one key from taking quadratic time.
	const mostTried = 8
	byKey := map[uint64][]*instance{} // hashed, since each log has dozens of fingerprints
	for _, l := range logs {
		for _, key := range keys(l) {
			if key == "" {
				continue
			}
			hash := xxh3.HashString(l.origin.Service + "\n" + key)
			own, earlier := l.instance.root(), byKey[hash]
			earlier = earlier[max(len(earlier)-mostTried, 0):]
			if at := slices.IndexFunc(earlier, func(e *instance) bool { return e.root() == own || allows(e.root(), own) }); at >= 0 {
				earlier[at].root().absorb(own)
			} else {
				byKey[hash] = append(earlier, own)
			}
		}
	}
}

// fingerprints returns what only copies of one log have in common: a record, or the instant of their first or last line.
func fingerprints(l *log) (keys []string) {
	for _, id := range l.records {
		keys = append(keys, strconv.FormatUint(id, 16))
	}
	extent := l.extent()
	for _, t := range [...]int64{extent.Start, extent.End} {
		if isPrecise := t%stamp.Millisecond != 0; isPrecise && !l.origin.Audit {
			keys = append(keys, "at "+strconv.FormatInt(t, 10))
		}
	}
	return keys
}

// givenNames returns the names that something other than a path gives. A static pod is named after its program and its node.
func givenNames(l *log) []string {
	o := l.origin
	node, _ := strings.CutPrefix(strings.TrimPrefix(o.Pod, "openshift-"), o.Service+"-")
	if o.Pod == "" && o.Instance == "" {
		node = o.Node // which can run several pods or streams of one program
	}
	return []string{o.Name, node, o.Instance}
}

func allNames(l *log) []string {
	if o := l.origin; o.Pod+o.Instance+o.Node == "" {
		_, rest := fileOf(o)
		return []string{o.Name, rest}
	}
	return givenNames(l)
}

func isInSameNamespace(a, b *instance) bool { return !differ(a.labels.Namespace, b.labels.Namespace) }

// agree reports whether nothing that is known of two instances differs.
func agree(a, b *instance) bool {
	return isInSameNamespace(a, b) && !differ(a.identity.MemberID, b.identity.MemberID) && !differ(a.identity.Name, b.identity.Name) &&
		!differ(a.labels.Pod, b.labels.Pod) && !differ(a.labels.Node, b.labels.Node)
}

// isReplacement reports a member that was removed, and added again under its old name with a new id.
func isReplacement(a, b *instance) bool {
	return isInSameNamespace(a, b) && a.identity.Name != "" && a.identity.Name == b.identity.Name && !overlap(a.own, b.own)
}

// mayBeOne also needs the two not to have been writing at once, unless they have the same id.
func mayBeOne(a, b *instance) bool {
	return agree(a, b) && !differ(a.labels.Instance, b.labels.Instance) && !wroteAtOnce(a, b)
}

// wroteAtOnce compares log with log, since one instance's files may lie on both sides of another file of its own.
func wroteAtOnce(a, b *instance) bool {
	const mostPairs = 4096
	if !overlap(a.own, b.own) && !overlap(a.audit, b.audit) {
		return false
	}
	return len(a.logs)*len(b.logs) > mostPairs || slices.ContainsFunc(a.logs, func(x *log) bool {
		extent := x.extent()
		return slices.ContainsFunc(b.logs, func(y *log) bool { return x.origin.Audit == y.origin.Audit && overlap(extent, y.extent()) })
	})
}

// overlap allows for rotated files, which may share a few lines.
func overlap(a, b period.Period) bool {
	shared := min(a.End, b.End) - max(a.Start, b.Start)
	return shared > stamp.Second && 2*shared > min(a.End-a.Start, b.End-b.Start)
}

// joinContinuations joins files of which one begins where the other ends. The logs of two members would have overlapped.
func (g grouping) joinContinuations() {
	// Short excerpts can follow each other by chance.
	const shortest, gapsInLength = stamp.Minute, 10
	all := slices.DeleteFunc(g.left(), func(i *instance) bool { return i.hasOwnLog() == i.hasAuditLog() })
	extent := func(i *instance) period.Period { return cmp.Or(i.own, i.audit) }
	slices.SortStableFunc(all, func(a, b *instance) int { return cmp.Compare(extent(a).Start, extent(b).Start) })
	type kind struct {
		service string
		isAudit bool
	}
	latest := map[kind]*instance{}
	for _, next := range all {
		k := kind{next.service, next.hasAuditLog()}
		if earlier := latest[k]; earlier != nil && mayBeOne(earlier, next) {
			a, b := extent(earlier), extent(next)
			length := min(a.End-a.Start, b.End-b.Start)
			if length >= shortest && stamp.Abs(b.Start-a.End)*gapsInLength <= length {
				earlier.absorb(next)
				continue
			}
		}
		latest[k] = next
	}
}

// joinAuditLogs gives each audit log that is still alone to its API server. One that holds the requests of several stays alone.
func (g grouping) joinAuditLogs() {
	var audits, servers []*instance
	for _, i := range g.left() {
		switch {
		case i.service != attr.APIServer:
		case i.hasOwnLog():
			servers = append(servers, i)
		case i.hasAuditLog():
			audits = append(audits, i)
		}
	}
	if len(servers) == 1 && len(audits) == 1 && !servers[0].hasAuditLog() && agree(servers[0], audits[0]) {
		servers[0].absorb(audits[0])
		return
	}
	if len(audits) == 1 && !slices.ContainsFunc(servers, (*instance).hasAuditLog) {
		return // the only one for several servers, so it may well be all of theirs
	}
	serverOf := map[uint64]*instance{}
	for _, server := range servers {
		server.eachRequest(func(id uint64) { serverOf[id] = server })
	}
	serverIn := map[string]*instance{}
	for n, folder := range distinguishingFolders(servers) {
		serverIn[folder] = servers[n]
	}
	for n, folder := range distinguishingFolders(audits) {
		owners := map[*instance]bool{}
		audits[n].eachRequest(func(id uint64) { owners[serverOf[id]] = true })
		if delete(owners, nil); len(owners) == 0 && folder != "" && serverIn[folder] != nil {
			owners[serverIn[folder]] = true
		}
		for owner := range owners {
			if len(owners) == 1 {
				owner.absorb(audits[n])
			}
		}
	}
}

func (i *instance) eachRequest(visit func(auditID uint64)) {
	for _, l := range i.logs {
		for _, id := range l.requests {
			visit(id)
		}
	}
}

// joinLoneStatus gives the only pod of a program to its only log.
func (g grouping) joinLoneStatus() {
	byService := map[string][]*instance{}
	for _, i := range g.left() {
		byService[i.service] = append(byService[i.service], i)
	}
	for _, pair := range byService {
		isStatus := func(i *instance) bool { return !i.hasOwnLog() && !i.hasAuditLog() && isHome(i.labels.Namespace) }
		if len(pair) == 2 && isStatus(pair[0]) != isStatus(pair[1]) && agree(pair[0], pair[1]) {
			pair[0].absorb(pair[1])
		}
	}
}
