package spantree

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

// Repeats notices a trace that has come before, as one does when span files
// overlap each other or the logs. It remembers at least the last 131,072.
type Repeats struct{ recent, earlier map[uint64]struct{} }

// Add reports whether the trace has been added before.
func (r *Repeats) Add(root *Node) bool {
	const remembered = 1 << 17
	trace, span := root.TraceID(), root.SpanID()
	key := binary.BigEndian.Uint64(trace[:]) ^ binary.LittleEndian.Uint64(span[:]) ^ xxh3.HashString(root.Cluster)
	_, inRecent := r.recent[key]
	_, inEarlier := r.earlier[key]
	if r.recent == nil || len(r.recent) == remembered {
		r.recent, r.earlier = map[uint64]struct{}{}, r.recent
	}
	r.recent[key] = struct{}{}
	return inRecent || inEarlier
}
