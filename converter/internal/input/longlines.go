package input

import (
	"bytes"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/unwrap"
)

// refusal throws away the rest of something too long, so that no piece of it is taken for a record.
type refusal struct {
	// object finds the end of a JSON object. Without it, the rest of the line goes.
	object *jsonscan.Skipper
}

// skip returns how many bytes at the start of text belong to what was refused, and whether that is the end of it.
func (r *refusal) skip(text []byte) (n int, done bool) {
	if r.object != nil {
		n, end := r.object.Skip(text)
		return n, end != jsonscan.Cut
	}
	if lineEnd := bytes.IndexByte(text, '\n'); lineEnd >= 0 {
		return lineEnd, true
	}
	return len(text), false
}

// splitLine takes a chunk off a line that is longer than any record. That may be a whole
// log that has lost its line breaks, which is split between records, or one oversized thing.
func splitLine(line []byte) (chunk Chunk, used int, refused *refusal) {
	text := string(line)
	if end := strings.LastIndexByte(text, '\r'); end > 0 {
		return Chunk{Text: text[:end] + "\n"}, end + 1, nil
	}
	start, isFirst, members := unclosedObject(text)
	switch {
	case members != nil && !isFirst:
		return Chunk{Text: text[:start], Split: true}, start, nil
	case unwrap.IsRecord(members), unwrap.IsManifest(members):
		refused = &refusal{object: new(jsonscan.Skipper)}
		refused.object.Skip(line[start:])
		return Chunk{Split: true, Overlong: unwrap.IsRecord(members)}, len(text), refused
	}
	if end := unwrap.LastBreak(text); end > 0 {
		return Chunk{Text: text[:end], Split: true}, end, nil
	}
	return Chunk{Text: text, Split: true, Overlong: true}, len(text), &refusal{}
}

// unclosedObject finds the object in which a sequence of JSON objects is cut.
// It returns no members if text is not such a sequence.
func unclosedObject(text string) (start int, isFirst bool, members []jsonscan.Member) {
	for isFirst = true; ; isFirst = false {
		offset, shape := unwrap.Find(text[start:])
		if shape != unwrap.Object {
			return 0, false, nil
		}
		start += offset
		var n int
		var end jsonscan.End
		members, n, end = jsonscan.Scan(text[start:], members[:0])
		switch {
		case end == jsonscan.Closed:
			start += n
		case end == jsonscan.Cut, isFirst && unwrap.IsManifest(members):
			return start, isFirst, members // a schema in a manifest can be nested too deep to scan
		default:
			return 0, false, nil
		}
	}
}
