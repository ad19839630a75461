// Package recent holds a map that forgets its oldest entries, for memory of a stream that has no end.
//
// It keeps two generations. When the newer is full, the older is dropped whole, so there is no work for each
// entry.
package recent

// Remembered is how many of the latest entries a Map is sure to have. Copies of a record, and
// a link and its target, lie far closer together than this.
const Remembered = 1 << 17

// Map keeps two generations, and drops the older when the newer is full. The zero value is ready to use.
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
