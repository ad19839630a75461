package diagnosis

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/hindspan/hindspan/semconv"
)

// link is one event of a chain.
type link struct {
	at   int64
	text string
}

// chain is what set an incident off and what followed, in order of time.
type chain []link

// then adds an event, unless it is there already, or came before the one that it would seem to follow.
func (c chain) then(next link) chain {
	if len(c) == 0 {
		return chain{next}
	}
	last := c[len(c)-1]
	if next.at < last.at-simultaneous || slices.ContainsFunc(c, func(l link) bool { return l.text == next.text }) {
		return c
	}
	return append(c, next)
}

// withDamage puts damage in its place in time, after the cause.
func (c chain) withDamage(damage link) chain {
	at := len(c)
	for at > 1 && c[at-1].latest() > damage.latest() {
		at--
	}
	return slices.Insert(c, at, damage)
}

// latest allows for a time in whole seconds, which may mean any moment of that second.
func (l link) latest() int64 {
	if l.at%second == 0 {
		return l.at + second - 1
	}
	return l.at
}

// chain begins with the cause, by its title if it has no event of its own.
func (x *explanation) chain() (c chain) {
	links := slices.Clone(x.links)
	for _, symptom := range x.symptoms {
		links = append(links, symptom.links...)
	}
	if len(x.links) == 0 {
		links = slices.Insert(links, 0, link{x.shownBy.start(), lowerFirst(cmp.Or(x.title, x.detector.title))})
	}
	gaveUp := x.facts.where(either(func(f *fact) bool { return f.gaveUp && f.failed }, isStall(semconv.StallReadIndex)))
	if first := gaveUp.greatest(func(f *fact) int64 { return -f.end }); first != nil {
		links = append(links, link{first.end, "time-outs"})
	}
	slices.SortStableFunc(links[1:], func(a, b link) int { return cmp.Compare(a.at, b.at) })
	for _, l := range links {
		c = c.then(l)
	}
	return c
}

// lowerFirst leaves abbreviations as they are.
func lowerFirst(title string) string {
	if unicode.IsUpper(rune(title[1])) {
		return title
	}
	return strings.ToLower(title[:1]) + title[1:]
}

// word puts a chain into its incident. One link alone is no chain.
func (c chain) word(i *Incident) {
	if len(c) < 2 {
		return
	}
	var now int64
	for _, l := range c {
		now = max(now, l.at) // which differ only by rounding
		i.Chain, i.ChainTimes = append(i.Chain, l.text), append(i.ChainTimes, at(now))
	}
}
