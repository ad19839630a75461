package hindspanconnector

import (
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/hindspan/hindspan/converter"
)

// An agent sends lines again if it is killed, from its last checkpoint, and if it loses its state, from the start of each file.
// Converted again, they would give spans with old ids and new bytes. So the first line of each file and of each
// batch is remembered, with how far that file has been read. When one of those comes again, so does all up to there.

const (
	// mostFiles is more than a converter's clusters keep on their disks. mostMarks is some minutes of one file's batches.
	mostFiles, mostMarks = 20_000, 1024
)

// repeats finds the lines that have been read before.
type repeats struct {
	// byMark holds each file under the hashes of its marked lines, and bySource under the name by which it was last read.
	byMark   map[uint64]*readFile
	bySource map[string]*readFile
	// files holds them all, oldest first.
	files []*readFile
}

// readFile is stored, so its exported fields keep their names.
type readFile struct {
	// First is the mark of its first line, or 0. Read is the highest number of a line that has come.
	First uint64
	Read  int64
	// Source is its latest converter.Source.ID.
	Source string
	marks  []uint64
	// last is the number of the line that came last. isRepeating is set while those are lines that came before.
	last        int64
	isRepeating bool
}

// recall takes what was stored, or nil.
func (r *repeats) recall(files []*readFile) {
	*r = repeats{byMark: map[uint64]*readFile{}, bySource: map[string]*readFile{}, files: files}
	for _, f := range files {
		r.byMark[f.First], r.bySource[f.Source], f.last = f, f, f.Read
	}
	delete(r.byMark, 0)
}

// isRepeat takes a line with its number in its file, which is 0 if the sender gives none.
func (r *repeats) isRepeat(source converter.Source, line converter.Line, number int64, beginsBatch bool) bool {
	if number == 0 {
		return false
	}
	f, mark := r.bySource[source.ID], uint64(0)
	// Two files can begin with the same words, but not at the same time.
	if (beginsBatch || number == 1) && (!line.Time.IsZero() || strings.Contains(line.Text, `"auditID"`)) {
		writer := strings.TrimSuffix(source.ID, source.Path)
		mark = xxh3.HashString(writer) ^ xxh3.HashStringSeed(line.Text, uint64(line.Time.UnixNano()+number))
	}
	switch known := r.byMark[mark]; {
	case known != nil:
		f, mark, known.isRepeating = known, 0, true
	case f == nil || number <= f.last:
		f = r.open(source, number)
	}
	if f.Source != source.ID || r.bySource[source.ID] != f {
		if r.bySource[f.Source] == f {
			delete(r.bySource, f.Source)
		}
		f.Source, r.bySource[source.ID] = source.ID, f
	}
	r.remember(f, mark, number)
	f.isRepeating = f.isRepeating && number <= f.Read
	f.last, f.Read = number, max(f.Read, number)
	return f.isRepeating
}

// open returns the file that has been renamed and goes on at a line, or else a new one.
func (r *repeats) open(source converter.Source, number int64) *readFile {
	writer := strings.TrimSuffix(source.ID, source.Path)
	for _, f := range slices.Backward(r.files) {
		if number > 1 && f.last+1 == number && strings.HasPrefix(f.Source, writer) {
			return f
		}
	}
	if len(r.files) == mostFiles {
		gone := map[*readFile]bool{}
		for _, f := range r.files[:mostFiles/2] {
			gone[f] = true
		}
		maps.DeleteFunc(r.byMark, func(_ uint64, f *readFile) bool { return gone[f] })
		maps.DeleteFunc(r.bySource, func(_ string, f *readFile) bool { return gone[f] })
		r.files = slices.Delete(r.files, 0, mostFiles/2)
	}
	if old := r.bySource[source.ID]; old != nil {
		r.dropMarks(old, max(len(old.marks)-mostMarks/64, 0)) // it has been rotated, so little more of it can come again
	}
	r.files = append(r.files, &readFile{})
	return r.files[len(r.files)-1]
}

func (r *repeats) remember(f *readFile, mark uint64, number int64) {
	switch {
	case mark == 0:
		return
	case number == 1:
		f.First = mark
	default:
		f.marks = append(f.marks, mark)
		r.dropMarks(f, max(len(f.marks)-mostMarks, 0))
	}
	r.byMark[mark] = f
}

func (r *repeats) dropMarks(f *readFile, count int) {
	for _, mark := range f.marks[:count] {
		delete(r.byMark, mark)
	}
	f.marks = f.marks[count:]
}
