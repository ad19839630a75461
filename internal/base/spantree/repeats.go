package spantree

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/hindspan/hindspan/internal/base/recent"
)

// Repeats notices a trace that has come before, as one does when span files
// overlap each other or the logs. It remembers at least the last 131,072.
type Repeats struct{ seen recent.Map[uint64, struct{}] }

// Add reports whether the trace has been added before.
func (r *Repeats) Add(root *Node) bool {
	trace, span := root.TraceID(), root.SpanID()
	key := binary.BigEndian.Uint64(trace[:]) ^ binary.LittleEndian.Uint64(span[:]) ^ xxh3.HashString(root.Cluster)
	_, isRepeat := r.seen.Get(key)
	r.seen.Put(key, struct{}{})
	return isRepeat
}
