package layout

import (
	"cmp"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/kubelog"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/internal/base/failure"
)

// Failure returns the logged message if the span failed. A trace fails with any step in it.
func Failure(s *Span) (message string, failed bool) {
	if s.notes != nil && s.notes.Failure != "" {
		return s.notes.Failure, true
	}
	r := s.Record
	switch {
	case s.Kind == Layer:
		return "", false
	case s.Storage != nil:
		if w := s.Storage.Warning; w != nil && w.Etcd.Error != "" {
			return w.Etcd.Error, true
		}
		return "failed; etcd logged no response", s.Storage.Failed
	case r.Unfinished:
		return failure.NoAnswer, true
	case r.Request != nil:
		return r.Request.Message, r.Request.Status >= 500 // a 4xx is the client's error
	case r.Block == nil:
		return "", false
	}
	items := r.Block.Items
	if s.Kind == Step {
		items = items[s.Item-1 : s.Item]
	} else {
		items = items[s.Item:]
	}
	for i := range items {
		item := &items[i]
		if s.Kind == Nested && item.Depth <= s.Logged().Depth {
			break
		}
		if item.Nested || !strings.HasSuffix(item.Name, " failed") && !strings.Contains(item.Fields, "err") {
			continue
		}
		fields := kubelog.Fields(item.Fields, nil)
		text := cmp.Or(record.Value(fields, "err"), record.Value(fields, "error"))
		if text != "" && text != "<nil>" || strings.HasSuffix(item.Name, " failed") {
			return cmp.Or(text, item.Name), true
		}
	}
	return "", false
}

// Failed reports whether anything in a tree failed.
func Failed(s *Span) bool {
	_, failed := Failure(s)
	for i := 0; !failed && i < len(s.Children); i++ {
		if child := s.Children[i]; child.Kind == Trace || len(child.Children) > 0 && child.Kind == Step {
			failed = Failed(child)
		}
	}
	return failed
}
