package clock

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/hindspan/hindspan/converter/internal/etcdlog"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

const (
	shortestAnchor = 300 * stamp.Millisecond
	// anchorBudget is shared by all lanes, but each keeps at least fewestAnchors.
	anchorBudget  = 1 << 15
	fewestAnchors = 32
)

// Anchor is a wait that another log may show too.
type Anchor struct {
	// Name is a hash of the last part of the key or URL, which needs no knowledge of prefixes.
	Name            uint64
	AuditID         uint64
	Start, Duration int64
}

// KeepAnchor keeps a record as evidence of the lane's offset. Only the longest are
// kept, which makes both sides keep the same requests. lanes is their number so far.
func (l *Lane) KeepAnchor(r *record.Record, lanes int) {
	limit := anchorLimit(lanes)
	if r.Duration < shortestAnchor || l.shortest > r.Duration {
		return
	}
	a, ok := anchorOf(r, l.Stretch != nil)
	if !ok {
		return
	}
	l.anchors = append(l.anchors, a)
	if len(l.anchors) >= 2*limit {
		l.prune(limit)
	}
}

func anchorLimit(lanes int) int { return max(anchorBudget/max(lanes, 4), fewestAnchors) }

func (l *Lane) prune(limit int) {
	if len(l.anchors) <= limit {
		return
	}
	slices.SortFunc(l.anchors, func(a, b Anchor) int {
		return cmp.Or(cmp.Compare(b.Duration, a.Duration), cmp.Compare(a.Start, b.Start), cmp.Compare(a.Name, b.Name))
	})
	l.anchors = l.anchors[:limit]
	l.shortest = l.anchors[limit-1].Duration
}

func anchorOf(r *record.Record, textLog bool) (Anchor, bool) {
	a := Anchor{Start: r.Start, Duration: r.Duration}
	var key, auditID string
	switch r.Kind {
	case record.KindBlock:
		key, auditID = blockAnchor(r, &a)
	case record.KindAudit, record.KindRequestLine:
		key, _, _ = strings.Cut(r.Request.URI, "?")
		key, auditID = strings.TrimSuffix(key, "/status"), r.Request.AuditID
		if name := record.Value(r.Request.Fields, "name"); name != "" {
			key = name
		}
	case record.KindEtcdTrace, record.KindEtcdWarning, record.KindEtcdStats:
		// One anchor for each request: from a range's trace or text warning, or a write's stats.
		isRange := r.Etcd.Operation == "range" || textLog && r.Etcd.Prefix != ""
		if isRange || strings.HasSuffix(r.Etcd.Method, "/Txn") {
			key = etcdlog.Describe(r).Key
		}
	}
	key = strings.TrimSuffix(key, "/")
	a.Name = xxh3.HashString(key[strings.LastIndexByte(key, '/')+1:])
	if auditID != "" {
		a.AuditID = xxh3.HashString(auditID)
	}
	return a, key != ""
}

// blockAnchor narrows a to the block's longest step, and finds its key.
func blockAnchor(r *record.Record, a *Anchor) (key, auditID string) {
	field := func(text, name string) string {
		_, value, _ := strings.Cut(text, name)
		value, _, _ = strings.Cut(value, ",")
		return value
	}
	longest := shortestAnchor
	for _, item := range r.Block.Items {
		if item.Nested && key == "" {
			key = field(item.Fields, "key:")
		} else if !item.Nested && item.Duration > longest+5*stamp.Millisecond {
			longest = item.Duration
			a.Start, a.Duration = r.Start+item.At-longest, longest
		}
	}
	if key == "" {
		key = cmp.Or(strings.TrimSuffix(field(r.Block.Fields, "url:"), "/status"), field(r.Block.Fields, "key:"))
	}
	if _, path, inName := strings.Cut(r.Block.Name, " /"); inName {
		key = path
	}
	return key, field(r.Block.Fields, "audit-id:")
}
