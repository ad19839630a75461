package incident

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// EffectKind says what sort of damage an effect is. Package diagnosis documents them.
type EffectKind string

// The kinds.
const (
	FailedRequests EffectKind = "failed-requests"
	FailedCalls    EffectKind = "failed-etcd-calls"
	LateRenewals   EffectKind = "late-renewals"
	LostLease      EffectKind = "lost-lease"
	Restart        EffectKind = "restart"
	Exit           EffectKind = "exit"
	Stuck          EffectKind = "stuck"
	FailedProbe    EffectKind = "failed-probe"
	NodeNotReady   EffectKind = "node-not-ready"
)

// Effect is one piece of damage.
type Effect struct {
	Kind  EffectKind
	Count int
	Text  string
	// First is the first line to show it, or nil for harm to requests.
	First *fact.Fact
}

// isAboutIncidents tests for the signals that are no trouble to be explained, but an incident's trigger or its damage.
var isAboutIncidents = fact.IsSignal(evidence.MemberAdded, evidence.UnitStopped, evidence.LeaseLost, evidence.ProbeFailed, evidence.NodeNotReady,
	evidence.Crashed, evidence.Fatal, evidence.Exited, evidence.CrashLooping, evidence.OutOfMemory, evidence.StartTimedOut, fact.Restarted, fact.Stuck)

// effectOf words such a signal.
func effectOf(f *fact.Fact) Effect {
	e := Effect{Kind: Exit, Count: int(f.Times), First: f}
	switch f.Signal {
	case evidence.MemberAdded:
		e.Text = "a member was added"
	case evidence.UnitStopped:
		e.Text = "systemd stopped " + f.Subject
	case evidence.StartTimedOut:
		e.Text = "systemd timed out the start of " + f.Subject
	case evidence.Exited:
		e.Text = fmt.Sprintf("%s exited with code %d", f.Subject, f.Amount)
	case evidence.Crashed, evidence.Fatal:
		e.Text = f.Actor() + " exited (" + f.Message + ")"
	case evidence.CrashLooping:
		e.Text = fmt.Sprintf("%s is in CrashLoopBackOff after %s", f.Subject, words.Count(f.Amount, "restart"))
	case evidence.OutOfMemory:
		e.Text = f.Subject + " ran out of memory and was killed"
	case fact.Restarted:
		e.Kind, e.Text = Restart, f.Actor()+" restarted"
	case fact.Stuck:
		e.Kind, e.Text = Stuck, f.Actor()+" was stuck starting"
	case evidence.ProbeFailed:
		e.Kind, e.Text = FailedProbe, "a probe of "+f.Subject+" failed"
	case evidence.NodeNotReady:
		e.Kind, e.Text = NodeNotReady, "the node "+f.Subject+" went NotReady"
		if f.Subject == "" {
			e.Text = "all nodes went NotReady"
		}
	default:
		e.Kind, e.Text = LostLease, f.Actor()+" lost its lease"
	}
	return e
}

// One incident lists mostEffects pieces of damage, and lost leases beyond that up to mostLeases.
const mostEffects, mostLeases = 8, 64

func (i *Incident) addDamage(signal *fact.Fact) {
	effect := effectOf(signal)
	if len(i.Chain) > 0 && i.Chain[0].Text == effect.Text {
		return // it is the trigger
	}
	i.ActionNeeded = true
	isSame := func(e Effect) bool {
		return e.First.Signal == signal.Signal && e.First.Actor() == signal.Actor() && e.First.Subject == signal.Subject
	}
	if at := slices.IndexFunc(i.Effects, isSame); at >= 0 {
		// A program tells of one lost lease in two lines.
		if signal.Start > i.Effects[at].First.Start+aftermath/2 {
			i.Effects[at].Count += effect.Count
		}
		return
	}
	if len(i.Effects) >= mostLeases || len(i.Effects) >= mostEffects && effect.Kind != LostLease {
		i.MoreEffects++
		return
	}
	i.Effects = append(i.Effects, effect)
	i.Events = append(i.Events, Event{Fact: signal, Text: effect.Text, IsDamage: true})
	if effect.Kind != NodeNotReady && len(i.Effects) <= mostEffects { // the chain is to say why a program stopped
		text, _, _ := strings.Cut(effect.Text, " (")
		i.Chain = i.Chain.withDamage(arbiter.Link{At: signal.Start, Text: text})
	}
}
