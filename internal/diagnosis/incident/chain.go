package incident

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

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
