// Package cluster holds what is known of one cluster as a whole, against which each episode is judged.
//
// Some of it comes from the converter: the inventory of processes, and the dumps of metrics. The
// rest comes from a first pass over all facts, before any is judged: what the logs cover, what
// is usual in this cluster, and who led etcd when. Only the traffic is kept as the second pass
// goes, since it is too large to keep whole.
package cluster

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/bounded"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/internal/diagnosis/series"
	"github.com/hindspan/hindspan/semconv"
)

// Cluster is all that a detector knows beyond its episode.
type Cluster struct {
	Name string
	// Filtered is set if a span that is missing may only have been filtered out.
	Filtered bool
	// HasTimes is set if the input had logs or history, even if a filter on time has left none.
	HasTimes  bool
	Inventory Inventory
	Metrics   Metrics
	Series    series.History
	Answers   *Answers

	Logs     Logs
	Members  Members
	Usual    Usual
	History  History
	Throttle Throttle

	Traffic Traffic
}

// New returns a cluster that has seen no facts. metrics holds the signals of its dumps and of its history.
func New(name string, instances []evidence.Instance, metrics []evidence.Signal) *Cluster {
	isHistory := func(s evidence.Signal) bool { return s.Series != nil }
	c := &Cluster{
		Name: name, Inventory: newInventory(name, instances), Answers: &Answers{},
		Logs:     Logs{byWriter: map[writer]*Log{}, kinds: map[writer]bool{}, hadSlowRequest: map[writer]bool{}},
		Members:  Members{byName: map[string]*Member{}, nameOfID: map[string]string{}},
		Throttle: Throttle{open: map[string]*spell{}},
		History: History{
			LastWords: map[*evidence.Run]*fact.Fact{}, Absences: map[string]period.List{},
			Workloads: map[string]*fact.Fact{}, Operators: map[string]*fact.Fact{},
		},
	}
	c.Metrics = newMetrics(slices.DeleteFunc(slices.Clone(metrics), isHistory))
	c.Series = series.New(slices.DeleteFunc(slices.Clone(metrics), func(s evidence.Signal) bool { return !isHistory(s) }))
	for _, l := range c.Series.Of(catalog.MemberID) {
		c.Members.name(l.Name, l.Instance)
	}
	for _, i := range c.Inventory.Of(attr.Etcd) {
		for _, id := range i.MemberIDs {
			c.Members.name(id, i.Name)
		}
	}
	return c
}

// Survey takes each fact of the first pass, in order of start.
func (c *Cluster) Survey(f *fact.Fact) {
	if f.Bystander {
		return
	}
	c.Logs.add(f)
	c.Usual.add(f)
	if f.Service == attr.Etcd {
		c.Members.add(f)
	}
	if f.Kind == fact.Call {
		c.Throttle.add(f)
	}
	if f.Kind == fact.Signal {
		c.History.add(f)
	}
	if f.Signal == evidence.UnreadError || f.Signal == evidence.UnreadAlarm {
		c.noteLastWords(f)
	}
}

// EndSurvey ends the first pass.
func (c *Cluster) EndSurvey() {
	c.Logs.finish()
	c.Members.addGauges(c.Metrics)
	c.Throttle.finish()
	c.Usual.endSpell()
	// History says when, so totals have nothing to add where it covers the logs.
	for _, r := range c.Metrics.Histograms() {
		if c.Series.First <= c.Logs.First+LongestStart && c.Series.Last >= c.Logs.Last-LongestStart && len(c.Series.Of(r.Metric)) > 0 {
			c.Metrics.drop(r.Metric)
		}
	}
}

// End is the last time that a log or the history covers, or 0.
func (c *Cluster) End() int64 { return max(c.Logs.Last, c.Series.Last) }

// IsLone reports an etcd of one member, which has no peer network. minikube cuts off the lines that say so, and has one unless a peer is mentioned.
func (c *Cluster) IsLone() bool {
	isMinikubes := c.Inventory.Platform == evidence.PlatformMinikube && len(c.Members.byName) == 1 && c.Members.All()[0].PeerTrouble == 0
	return c.Logs.MostVoters == 1 || c.Logs.MostVoters == 0 && isMinikubes
}

// noteLastWords keeps an error after which its process logged nothing more, and was gone.
func (c *Cluster) noteLastWords(f *fact.Fact) {
	own, run := c.Inventory.Writer(f), c.Inventory.WrittenIn(f)
	if run == nil || run.End.UnixNano()-f.End > fact.Calm {
		return
	}
	wasReplaced := run.Ending == evidence.EndUnknown && run != &own.Runs[len(own.Runs)-1] && run.End.UnixNano() == f.End
	if EndedBadly(run) || wasReplaced {
		c.History.LastWords[run] = f
	}
}

// Answers sums up the requests that succeeded, over the whole input. The zero value is ready to use.
type Answers struct {
	// Created counts the objects that clients made, less those that they deleted. Its names have the form "client resource".
	Created bounded.Tally
	// LastCreation is when the latest was made, and LastQuick when any request was last answered quickly.
	LastCreation, LastQuick int64
	lastQuick               map[[2]string]int64
}

// LastQuickFor returns when a read, or a write, of a resource or an API group was last answered quickly.
func (a *Answers) LastQuickFor(isRead bool, resourceOrGroup string) int64 {
	return a.lastQuick[[2]string{strconv.FormatBool(isRead), resourceOrGroup}]
}

// Add takes a batch of requests, in any order.
func (a *Answers) Add(batch *evidence.Calls) {
	const mostNames = 4096
	made, quick := make([]int64, len(batch.Requests)), make([]int64, len(batch.Requests))
	for i := range batch.Calls {
		call := &batch.Calls[i]
		r := &batch.Requests[call.Request]
		if call.Duration < kube.SlowRequest && r.Status/100 == 2 && !r.IsStream {
			quick[call.Request] = max(quick[call.Request], call.End)
		}
		switch {
		case r.Subresource != "":
		case r.Status == http.StatusCreated && !kube.IsReview(r.Resource):
			made[call.Request]++
			a.LastCreation = max(a.LastCreation, call.End)
		case r.Status == http.StatusOK && r.Verb == "delete":
			made[call.Request]--
		}
	}
	if a.lastQuick == nil {
		a.lastQuick = map[[2]string]int64{}
	}
	for i := range batch.Requests {
		r := &batch.Requests[i]
		if made[i] != 0 {
			a.Created.Add(r.Client+" "+r.Resource, made[i], 0)
		}
		key := [2]string{strconv.FormatBool(!r.IsWrite()), cmp.Or(r.Resource, r.Group)}
		hasRoom := len(a.lastQuick) < mostNames || a.lastQuick[key] != 0
		if quick[i] > a.lastQuick[key] && key[1] != "" && hasRoom {
			a.lastQuick[key], a.LastQuick = quick[i], max(a.LastQuick, quick[i])
		}
	}
}

// Usual is what the whole input shows of a cluster's habits.
type Usual struct {
	// HasSlowWork is set if an API server or its storage logged any, or a stall.
	HasSlowWork                       bool
	SlowCompactions, QuickCompactions int
	// SlowWithoutMaintenance counts the times at which etcd was slow with no maintenance under way.
	SlowWithoutMaintenance int

	maintenanceEnd, callEnd int64
	// syncs counts the slow fsyncs, and jointSyncs those that overlapped another member's.
	syncs, jointSyncs int
	lastSync          *fact.Fact
	isLastSyncJoint   bool
	stallTogether     []string
	// Spells holds the times in which etcd was slow, and its log gives no reason. HadThrottling is set if a CPU limit explains one that is left out.
	Spells        []Spell
	HadThrottling bool
	open          Spell
}

// Spell is a time in which etcd's calls were slow, with no calm in it.
type Spell struct {
	period.Period
	Calls       int
	isExplained bool
	ends        samples
}

func (u *Usual) addToSpell(f *fact.Fact) {
	if f.Start > u.open.End+fact.Calm {
		u.endSpell()
		u.open.Start = f.Start
	}
	u.open.End, u.open.isExplained = max(u.open.End, f.End), u.open.isExplained || f.Kind == fact.Stall
	if f.Kind == fact.Call {
		u.open.Calls++
		u.open.ends.add(f)
	}
}

func (u *Usual) endSpell() {
	isThrottled := u.open.ends.phase().IsLocked
	if u.open.Calls > 0 && !u.open.isExplained && !isThrottled && len(u.Spells) < mostRemembered {
		u.Spells = append(u.Spells, Spell{Period: u.open.Period, Calls: u.open.Calls})
	}
	u.open, u.HadThrottling = Spell{}, u.HadThrottling || isThrottled
}

func (u *Usual) add(f *fact.Fact) {
	if f.Kind == fact.Call || fact.IsLeaderless(f) || fact.IsMaintenance(f) && f.Duration() >= fact.Second {
		u.addToSpell(f)
	}
	switch {
	case f.Signal == evidence.Compacted:
		u.QuickCompactions++
	case fact.IsMaintenance(f):
		u.maintenanceEnd = max(u.maintenanceEnd, f.End)
		if f.Stall == semconv.StallCompaction {
			u.SlowCompactions++
		}
	case fact.IsSync(f):
		u.addSync(f)
	case f.Kind == fact.Call:
		if f.Start > max(u.maintenanceEnd, u.callEnd)+fact.Calm {
			u.SlowWithoutMaintenance++
		}
		u.callEnd = max(u.callEnd, f.End)
	}
	u.HasSlowWork = u.HasSlowWork || fact.IsWork(f) || f.Kind == fact.Stall
}

func (u *Usual) addSync(sync *fact.Fact) {
	last := u.lastSync
	isJoint := last != nil && last.Instance != sync.Instance && sync.Start <= last.End
	u.syncs++
	if isJoint {
		u.jointSyncs++
		if !u.isLastSyncJoint {
			u.jointSyncs++
		}
		u.isLastSyncJoint = true
		u.stallTogether = slices.Compact(slices.Sorted(slices.Values(append(u.stallTogether, last.Instance, sync.Instance))))
	}
	if last == nil || sync.End > last.End {
		u.lastSync, u.isLastSyncJoint = sync, isJoint
	}
}

// SharingStorage returns the members whose disks usually stall at the same moment. Separate disks do not.
func (u *Usual) SharingStorage() []string {
	if !fact.AtLeast(u.jointSyncs, fact.Half, u.syncs) {
		return nil
	}
	return u.stallTogether
}
