// Package bounded holds collections that stay small however long their input is.
package bounded

import (
	"cmp"
	"slices"
	"strings"
)

// Remembered is how many of the latest entries a Map is sure to have. Copies of a record, and
// a link and its target, lie far closer together than this.
const Remembered = 1 << 17

// Map forgets its oldest entries. It keeps two generations, and drops the older whole when the newer is full. The zero value is ready to use.
type Map[K comparable, V any] struct{ newer, older map[K]V }

// Get returns the value that was last put under a key.
func (m *Map[K, V]) Get(key K) (value V, found bool) {
	if value, found = m.newer[key]; !found {
		value, found = m.older[key]
	}
	return value, found
}

// Put adds an entry, or makes it the latest.
func (m *Map[K, V]) Put(key K, value V) {
	if m.newer == nil || len(m.newer) == Remembered {
		m.newer, m.older = map[K]V{}, m.newer
	}
	m.newer[key] = value
}

// mostNames bounds a tally. Past it the lighter half is dropped, so only heavy names are sure to be exact.
const mostNames = 4096

// Tally adds up counts and time by name. The zero value is ready to use.
type Tally struct {
	rows map[string]*Row
	// Count and Total are the sums of all that was added.
	Count, Total int64
}

// Row is one name's part of a tally.
type Row struct {
	Name, Meaning       string
	Count, Total, Worst int64
}

// Add counts something that took a time. It returns its row, or nil if it has no name.
func (t *Tally) Add(name string, count, duration int64) *Row {
	if name == "" {
		return nil
	}
	row := t.rows[name]
	if row == nil {
		t.makeRoom()
		row = &Row{Name: strings.Clone(name)}
		t.rows[row.Name] = row
	}
	row.Count, row.Total, row.Worst = row.Count+count, row.Total+duration, max(row.Worst, duration)
	t.Count, t.Total = t.Count+count, t.Total+duration
	return row
}

func (t *Tally) makeRoom() {
	if t.rows == nil {
		t.rows = map[string]*Row{}
	}
	if len(t.rows) == mostNames {
		for _, light := range t.ByTime()[mostNames/2:] {
			delete(t.rows, light.Name)
		}
	}
}

// AddAll adds the rows of another tally.
func (t *Tally) AddAll(other *Tally) {
	for _, row := range other.ByTime() {
		worst := max(row.Worst, t.Get(row.Name).Worst)
		own := t.Add(row.Name, row.Count, row.Total)
		own.Meaning, own.Worst = row.Meaning, worst
	}
}

// Get returns the row of a name, or an empty one.
func (t *Tally) Get(name string) Row {
	if row := t.rows[name]; row != nil {
		return *row
	}
	return Row{}
}

// ByTime returns the rows, those with most time first.
func (t *Tally) ByTime() []Row {
	return t.sorted(func(a, b Row) int { return cmp.Or(cmp.Compare(b.Total, a.Total), cmp.Compare(b.Count, a.Count)) })
}

// ByCount returns the rows, the commonest first.
func (t *Tally) ByCount() []Row {
	return t.sorted(func(a, b Row) int { return cmp.Compare(b.Count, a.Count) })
}

func (t *Tally) sorted(compare func(a, b Row) int) []Row {
	rows := make([]Row, 0, len(t.rows))
	for _, row := range t.rows {
		rows = append(rows, *row)
	}
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Or(compare(a, b), cmp.Compare(a.Name, b.Name)) })
	return rows
}

// Heaviest returns the row with most time, or an empty one.
func (t *Tally) Heaviest() Row { return append(t.ByTime(), Row{})[0] }

// Commonest returns the row with the highest count, or an empty one.
func (t *Tally) Commonest() Row { return append(t.ByCount(), Row{})[0] }
