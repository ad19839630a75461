package scratch

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
)

// DefaultBudget is the memory that a run may take before it is spilled.
const DefaultBudget = 16 << 20

const (
	headerSize = 12 // time and payload length
	entrySize  = 24
)

// Records belong to lanes, whose clocks may turn out to be offset from each other only after everything
// has been read. So each run is sorted lane by lane, and the offsets are applied while the lanes are merged.

// Sorter collects records. Close it to release its temporary file.
type Sorter struct {
	budget   int
	data     []byte
	entries  []entry
	file     *os.File
	written  int64
	segments []segment
}

type entry struct {
	time       int64
	lane       int
	start, end uint32
}

// segment is the part of a spilled run that belongs to one lane.
type segment struct {
	lane         int
	first        int64
	offset, size int64
}

// NewSorter returns a Sorter that holds about budget bytes in memory.
func NewSorter(budget int) *Sorter { return &Sorter{budget: budget} }

// Add copies a record into the sorter.
func (s *Sorter) Add(lane int, time int64, payload []byte) error {
	size := headerSize + len(payload)
	if len(s.entries) > 0 && len(s.data)+size+entrySize*len(s.entries) > s.budget {
		if err := s.spill(); err != nil {
			return err
		}
	}
	if len(s.data)+size > cap(s.data) && len(s.data) > s.budget/16 {
		s.data = slices.Grow(s.data, max(s.budget-len(s.data), size))
	}
	start := len(s.data)
	s.data = binary.LittleEndian.AppendUint64(s.data, uint64(time))
	s.data = binary.LittleEndian.AppendUint32(s.data, uint32(len(payload)))
	s.data = append(s.data, payload...)
	s.entries = append(s.entries, entry{time, lane, uint32(start), uint32(len(s.data))})
	return nil
}

func (s *Sorter) sortRun() {
	slices.SortFunc(s.entries, func(a, b entry) int {
		if a.lane != b.lane {
			return a.lane - b.lane
		}
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return cmp.Compare(a.start, b.start)
	})
}

func (s *Sorter) spill() error {
	if s.file == nil {
		var err error
		if s.file, err = File(); err != nil {
			return err
		}
	}
	s.sortRun()
	out := bufio.NewWriterSize(s.file, 128<<10)
	for i, e := range s.entries {
		if i == 0 || e.lane != s.entries[i-1].lane {
			s.segments = append(s.segments, segment{lane: e.lane, first: e.time, offset: s.written})
		}
		n, _ := out.Write(s.data[e.start:e.end]) // Flush reports the error
		s.segments[len(s.segments)-1].size += int64(n)
		s.written += int64(n)
	}
	s.data, s.entries = s.data[:0], s.entries[:0]
	if err := out.Flush(); err != nil {
		return fmt.Errorf("cannot write the temporary sort file; set TMPDIR to a folder with more room: %w", err)
	}
	return nil
}

// Close removes the temporary file.
func (s *Sorter) Close() error {
	s.data, s.entries = nil, nil
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}
