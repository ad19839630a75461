package incident

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// Effect is one piece of damage.
type Effect struct {
	Kind  catalog.EffectKind
	Count int
	Text  string
	// First is the first line to show it, or nil for harm to requests.
	First *fact.Fact
}

// effectOf words a signal of damage.
func effectOf(f *fact.Fact) Effect {
	e := Effect{Kind: f.Row().Effect, Count: int(f.Times), Text: wordDamage(f), First: f}
	if fact.IsLastWord(f) {
		e.Text += " (" + f.Message + ")"
	}
	return e
}

func wordDamage(f *fact.Fact) string {
	row := f.Row()
	if f.Subject == "" && row.WordsOfAll != "" {
		return row.WordsOfAll
	}
	return strings.NewReplacer("{actor}", f.Actor(), "{subject}", f.Subject, "{amount}", fmt.Sprint(f.Amount)).Replace(row.Words)
}

// One incident lists mostEffects pieces of damage, and lost leases beyond that up to mostLeases.
const mostEffects, mostLeases = 8, 64

func (i *Incident) addDamage(signal *fact.Fact) {
	effect := effectOf(signal)
	isSame := func(e Effect) bool {
		return e.First != nil && e.First.Signal == signal.Signal && e.First.Actor() == signal.Actor() && e.First.Subject == signal.Subject
	}
	if isSame(i.Trigger) {
		return
	}
	i.ActionNeeded = true
	if at := slices.IndexFunc(i.Effects, isSame); at >= 0 {
		const betweenLinesOfOneLoss = 30 * fact.Second // a program tells of one lost lease in two lines
		if signal.Start > i.Effects[at].First.Start+betweenLinesOfOneLoss {
			i.Effects[at].Count += effect.Count
		}
		return
	}
	if len(i.Effects) >= mostLeases || len(i.Effects) >= mostEffects && effect.Kind != catalog.LostLease {
		i.MoreEffects++
		return
	}
	i.Effects = append(i.Effects, effect)
	i.Events = append(i.Events, Event{Fact: signal, Text: effect.Text, IsDamage: true})
	if effect.Kind != catalog.NodeNotReady && len(i.Effects) <= mostEffects { // the chain is to say why a program stopped
		i.Chain = i.Chain.withDamage(arbiter.Link{At: signal.Start, Text: wordDamage(signal)})
	}
}

// Chain is what set an incident off and what followed, in order of time.
type Chain []arbiter.Link

// chainOf begins with the cause, by its title if it has no event of its own.
func chainOf(x *arbiter.Explanation) (c Chain) {
	links := slices.Clone(x.Links)
	if len(links) == 0 {
		links = append(links, arbiter.Link{At: x.ShownBy.Start(), Text: lowerFirst(x.Title)})
	}
	for _, symptom := range x.Symptoms {
		links = append(links, symptom.Links...)
	}
	gaveUp := x.Facts.Where(fact.Either(func(f *fact.Fact) bool { return f.GaveUp() && fact.IsWork(f) && f.Failed }, fact.IsReadTimeout))
	if first := gaveUp.Greatest(func(f *fact.Fact) int64 { return -f.End }); first != nil {
		links = append(links, arbiter.Link{At: first.End, Text: "time-outs"})
	}
	slices.SortStableFunc(links[1:], func(a, b arbiter.Link) int { return cmp.Compare(a.At, b.At) })
	for _, l := range links {
		c = c.then(l)
	}
	return c
}

// then adds an event, unless it is there already, or came before the one that it would seem to follow.
func (c Chain) then(next arbiter.Link) Chain {
	isKnown := slices.ContainsFunc(c, func(l arbiter.Link) bool { return l.Text == next.Text })
	if isKnown || len(c) > 0 && next.At < c[len(c)-1].At-arbiter.Simultaneous {
		return c
	}
	return append(c, next)
}

// withDamage puts damage in its place in time, after the cause.
func (c Chain) withDamage(damage arbiter.Link) Chain {
	at := len(c)
	for at > 1 && latest(c[at-1].At) > latest(damage.At) {
		at--
	}
	return slices.Insert(c, at, damage)
}

// latest allows for a time in whole seconds, which may mean any moment of that second.
func latest(t int64) int64 {
	if t%fact.Second == 0 {
		return t + fact.Second - 1
	}
	return t
}

// lowerFirst leaves abbreviations as they are.
func lowerFirst(title string) string {
	if unicode.IsUpper(rune(title[1])) {
		return title
	}
	return strings.ToLower(title[:1]) + title[1:]
}
