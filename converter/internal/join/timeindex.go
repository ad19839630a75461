package join

import (
	"cmp"
	"slices"
	"sort"

	"github.com/zeebo/xxh3"

	"github.com/hindspan/hindspan/converter/internal/record"
)

// timeIndex finds the few things under a key that are nearest to a time. Looking
// only at those keeps a storm of requests on one key from taking quadratic time.
type timeIndex []indexed

type indexed struct {
	key  uint64
	time int64
	id   int32
}

func keyOf(form int, parts ...string) uint64 {
	h := record.Hash(form)
	for _, part := range parts {
		h = h.Int(int64(xxh3.HashString(part)))
	}
	return uint64(h)
}

func (s *timeIndex) put(key uint64, time int64, id int) {
	*s = append(*s, indexed{key, time, int32(id)})
}

func (s timeIndex) sort() {
	slices.SortFunc(s, func(a, b indexed) int {
		switch {
		case a.key != b.key:
			return cmp.Compare(a.key, b.key)
		case a.time != b.time:
			return cmp.Compare(a.time, b.time)
		}
		return int(a.id - b.id)
	})
}

// search returns the index of the first entry that comes after key at time.
func (s timeIndex) search(key uint64, time int64) int {
	return sort.Search(len(s), func(i int) bool { return s[i].key > key || s[i].key == key && s[i].time > time })
}

// before returns up to limit entries under key with the latest times that are at most time.
func (s timeIndex) before(key uint64, time int64, limit int) timeIndex {
	end := s.search(key, time)
	start := end
	for start > 0 && end-start < limit && s[start-1].key == key {
		start--
	}
	return s[start:end]
}

// after returns up to limit entries under key with the earliest times that are at least time.
func (s timeIndex) after(key uint64, time int64, limit int) timeIndex {
	start := s.search(key, time-1)
	end := start
	for end < len(s) && end-start < limit && s[end].key == key {
		end++
	}
	return s[start:end]
}
