// Package spantree turns a flat message of spans into trees, for the code that
// draws or judges them.
//
// A Node wraps a span of the message and does not copy it. Self time is worked out here, once, so that the report,
// the flame graph and the profile all divide a request's time in the same way.
package spantree

import (
	"cmp"
	"slices"
	"sort"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/semconv"
)

// Node is a span in its tree.
type Node struct {
	ptrace.Span
	Resource   pcommon.Map
	Service    string
	Cluster    string
	Kind       string
	Start, End int64
	Parent     *Node
	Children   []*Node // in order of start
}

// Build returns the roots in a message, in order of start. A span whose parent is missing is a root.
func Build(traces ptrace.Traces) []*Node { return build(traces, false) }

// BuildOriginals is like [Build], but leaves out the spans that --explain added, so that nothing counts twice.
func BuildOriginals(traces ptrace.Traces) []*Node { return build(traces, true) }

func build(traces ptrace.Traces, onlyOriginals bool) []*Node {
	nodes := make([]Node, 0, traces.SpanCount())
	known := index{first: make(map[spanKey]*Node, cap(nodes))}
	Each(traces, func(resource pcommon.Map, span ptrace.Span) {
		n := newNode(resource, span)
		if onlyOriginals && n.isAdded() {
			return
		}
		nodes = append(nodes, n)
		known.add(&nodes[len(nodes)-1])
	})
	var roots []*Node
	for i := range nodes {
		n := &nodes[i]
		if parent := known.parentOf(n); parent != nil && parent != n {
			n.Parent = parent
			parent.Children = append(parent.Children, n)
		} else {
			roots = append(roots, n)
		}
	}
	byStart := func(a, b *Node) int { return cmp.Compare(a.Start, b.Start) }
	for i := range nodes {
		slices.SortStableFunc(nodes[i].Children, byStart)
	}
	slices.SortStableFunc(roots, byStart)
	if onlyOriginals {
		roots = slices.DeleteFunc(roots, func(root *Node) bool { return !root.ParentSpanID().IsEmpty() && root.Bool(semconv.Copy) })
	}
	return roots
}

func newNode(resource pcommon.Map, span ptrace.Span) Node {
	start := int64(span.StartTimestamp())
	return Node{
		Span:     span,
		Resource: resource,
		Service:  attr.Str(resource, attr.ServiceName),
		Cluster:  attr.Str(resource, attr.Cluster),
		Kind:     attr.Str(span.Attributes(), semconv.Kind),
		Start:    start,
		End:      max(int64(span.EndTimestamp()), start),
	}
}

type spanKey struct {
	trace pcommon.TraceID
	span  pcommon.SpanID
}

// index finds spans by id. Identical logs that are given as separate
// clusters have the same ids, so later spans with an id are kept as twins.
type index struct {
	first map[spanKey]*Node
	twins map[spanKey][]*Node
}

func (x *index) add(n *Node) {
	key := spanKey{n.TraceID(), n.SpanID()}
	if x.first[key] == nil {
		x.first[key] = n
		return
	}
	if x.twins == nil {
		x.twins = map[spanKey][]*Node{}
	}
	x.twins[key] = append(x.twins[key], n)
}

func (x *index) parentOf(n *Node) *Node {
	key := spanKey{n.TraceID(), n.ParentSpanID()}
	for _, twin := range x.twins[key] {
		if twin.Cluster == n.Cluster {
			return twin
		}
	}
	return x.first[key]
}

// Each calls visit for every span in a message, with the attributes of its resource.
func Each(traces ptrace.Traces, visit func(resource pcommon.Map, span ptrace.Span)) {
	for _, r := range traces.ResourceSpans().All() {
		for _, scope := range r.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				visit(r.Resource().Attributes(), span)
			}
		}
	}
}

// Duration is the span's length.
func (n *Node) Duration() int64 { return n.End - n.Start }

// Str returns a string attribute, or "".
func (n *Node) Str(key string) string { return attr.Str(n.Attributes(), key) }

// Int returns an integer attribute, or 0.
func (n *Node) Int(key string) int64 { return attr.Int(n.Attributes(), key) }

// Bool reports whether an attribute is true.
func (n *Node) Bool(key string) bool { return attr.Bool(n.Attributes(), key) }

// Failed reports whether the span's status is an error.
func (n *Node) Failed() bool { return n.Status().Code() == ptrace.StatusCodeError }

// IsEtcd reports whether etcd logged the span.
func (n *Node) IsEtcd() bool { return n.Service == attr.Etcd }

// IsStorage reports whether etcd or kine logged the span.
func (n *Node) IsStorage() bool { return n.IsEtcd() || n.Service == attr.Kine }

// Walk calls visit for n and everything below it.
func (n *Node) Walk(visit func(*Node)) {
	visit(n)
	for _, child := range n.Children {
		child.Walk(visit)
	}
}

// Has reports whether n, or anything below it, passes a test.
func (n *Node) Has(test func(*Node) bool) bool {
	return test(n) || slices.ContainsFunc(n.Children, func(child *Node) bool { return child.Has(test) })
}

// HasLink reports whether the span has a link of the given type.
func (n *Node) HasLink(linkType string) bool {
	for _, link := range n.Links().All() {
		if attr.Str(link.Attributes(), semconv.LinkType) == linkType {
			return true
		}
	}
	return false
}

// File is the file that a record's span came from.
func (n *Node) File() string { return cmp.Or(n.Str(attr.FilePath), n.Str(attr.FileName)) }

// Client is a short name for whoever sent the request.
func (n *Node) Client() string { return n.Str(semconv.Client) }

// Object is the URL or key that the span is about.
func (n *Node) Object() string {
	return cmp.Or(n.Str(attr.URLPath), n.Str(semconv.EtcdKey), n.Str(semconv.StorageKey))
}

// EachSelfTime shares the root's duration among its spans so that no moment counts
// twice: each goes to the innermost span that covers it, and among parallel siblings to the first.
func (n *Node) EachSelfTime(visit func(span *Node, self int64)) { n.shareTime(n.Start, n.End, visit) }

func (n *Node) shareTime(from, to int64, visit func(*Node, int64)) {
	self, reached := to-from, from
	for _, child := range n.Children {
		start := min(max(child.Start, reached), to)
		end := max(min(child.End, to), start)
		child.shareTime(start, end, visit)
		self, reached = self-(end-start), end
	}
	visit(n, self)
}

// EachSelfPeriod is like [Node.EachSelfTime], but gives each unbroken period by itself.
func (n *Node) EachSelfPeriod(visit func(span *Node, start, end int64)) {
	n.sharePeriods(n.Start, n.End, visit)
}

func (n *Node) sharePeriods(from, to int64, visit func(*Node, int64, int64)) {
	reached := from
	for _, child := range n.Children {
		start := min(max(child.Start, reached), to)
		end := max(min(child.End, to), start)
		if start > reached {
			visit(n, reached, start)
		}
		child.sharePeriods(start, end, visit)
		reached = end
	}
	if to > reached {
		visit(n, reached, to)
	}
}

// Adopt makes a new span a child of n, and numbers it after the children that have its name.
func (n *Node) Adopt(resource pcommon.Map, span ptrace.Span) {
	n.numberAfterChildren(span)
	child := newNode(resource, span)
	child.Parent = n
	at := sort.Search(len(n.Children), func(i int) bool { return n.Children[i].Start > child.Start })
	n.Children = slices.Insert(n.Children, at, &child)
}
