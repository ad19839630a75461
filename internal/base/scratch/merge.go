package scratch

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
)

// mergeBuffers is the memory shared by the readers of all segments.
const mergeBuffers = 16 << 20

// cursor walks one lane of one run, on disk or in memory.
type cursor struct {
	lane, order int
	time        int64 // of the record in payload, adjusted
	payload     []byte

	entries []entry
	segment *segment
	reader  *bufio.Reader
}

// Merge calls visit for every record in order of adjust(lane, time), which must
// keep the order within a lane. The payload is valid only during the call.
// Merge may be called more than once.
func (s *Sorter) Merge(adjust func(lane int, time int64) int64, visit func(lane int, payload []byte) error) error {
	if s.file != nil && len(s.entries) > 0 {
		if err := s.spill(); err != nil {
			return err
		}
		s.data, s.entries = nil, nil
	}
	heap := s.cursors(adjust)
	bufferSize := min(max(mergeBuffers/(len(heap)+1), 1<<10), 64<<10)
	for len(heap) > 0 {
		c := heap[0]
		if c.payload != nil { // a cursor is opened only when its turn comes
			if err := visit(c.lane, c.payload); err != nil {
				return err
			}
		}
		more, err := s.advance(c, bufferSize)
		switch {
		case err != nil:
			return fmt.Errorf("cannot read the temporary sort file: %w", err)
		case more:
			c.time = adjust(c.lane, c.time)
		default:
			heap[0], heap[len(heap)-1] = heap[len(heap)-1], nil
			heap = heap[:len(heap)-1]
		}
		siftDown(heap)
	}
	return nil
}

// cursors returns a cursor for each lane of each run, sorted and thus a heap.
func (s *Sorter) cursors(adjust func(lane int, time int64) int64) []*cursor {
	var all []*cursor
	for i := range s.segments {
		seg := &s.segments[i]
		all = append(all, &cursor{lane: seg.lane, order: i, time: adjust(seg.lane, seg.first), segment: seg})
	}
	s.sortRun()
	for rest := s.entries; len(rest) > 0; {
		lane, n := rest[0].lane, 1
		for n < len(rest) && rest[n].lane == lane {
			n++
		}
		all = append(all, &cursor{lane: lane, order: len(all), time: adjust(lane, rest[0].time), entries: rest[:n]})
		rest = rest[n:]
	}
	slices.SortFunc(all, func(a, b *cursor) int {
		if a.before(b) {
			return -1
		}
		return 1
	})
	return all
}

func (s *Sorter) advance(c *cursor, bufferSize int) (bool, error) {
	if c.segment == nil {
		if len(c.entries) == 0 {
			return false, nil
		}
		e := c.entries[0]
		c.time, c.payload, c.entries = e.time, s.data[e.start+headerSize:e.end], c.entries[1:]
		return true, nil
	}
	if c.reader == nil {
		section := io.NewSectionReader(s.file, c.segment.offset, c.segment.size)
		c.reader = bufio.NewReaderSize(section, int(min(int64(bufferSize), c.segment.size)))
		c.payload = []byte{}
	}
	header, err := c.reader.Peek(headerSize)
	if len(header) == 0 && err == io.EOF {
		return false, nil
	} else if err != nil {
		return false, err
	}
	c.time = int64(binary.LittleEndian.Uint64(header))
	size := int(binary.LittleEndian.Uint32(header[8:]))
	_, _ = c.reader.Discard(headerSize) // just peeked
	c.payload = slices.Grow(c.payload[:0], size)[:size]
	_, err = io.ReadFull(c.reader, c.payload)
	return true, err
}

func (c *cursor) before(other *cursor) bool {
	return c.time < other.time || c.time == other.time && c.order < other.order
}

func siftDown(heap []*cursor) {
	for at := 0; ; {
		least := at
		for child := 2*at + 1; child <= 2*at+2 && child < len(heap); child++ {
			if heap[child].before(heap[least]) {
				least = child
			}
		}
		if least == at {
			return
		}
		heap[at], heap[least] = heap[least], heap[at]
		at = least
	}
}
