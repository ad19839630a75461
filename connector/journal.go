package hindspanconnector

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/klauspost/compress/s2"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
)

// A line is acknowledged only once it is in the journal, which is a numbered list of entries in the
// storage extension. It stays there for longer than anything made from it can be held. A span is
// sent only once it is stored too, and is deleted when it has been taken. Each write is one
// transaction, so a kill leaves either all of it or none.
//
//	index      the format, and which entries and messages there are
//	entry/N    a batch of lines, the ids of spans that were queued, or a checkpoint
//	message/N  a message of the queue, exactly as it will be sent
//	incidents  the incidents that are open

const (
	indexKey, incidentsKey = "index", "incidents"
	// format is that of all the keys. A later release must be able to read it.
	format = 1
	// checkpointEvery is the step by which old entries are deleted, since the journal must begin with a checkpoint.
	checkpointEvery = 30 * time.Second
)

// The numbers have one width, so that each write goes to the end of its kind in an ordered store.
func entryKey(n uint64) string   { return fmt.Sprintf("entry/%016x", n) }
func messageKey(n uint64) string { return fmt.Sprintf("message/%016x", n) }

type index struct {
	Format                    int
	FirstEntry, NextEntry     uint64
	FirstMessage, NextMessage uint64
	// Clock is the converter's time. All that it had made by then is stored, or has been taken.
	Clock time.Time
}

type entryKind byte

const (
	linesEntry entryKind = iota + 1
	idsEntry
	checkpointEntry
)

// entry is stored as its kind, the converter's time in eight bytes, and its content.
type entry struct {
	kind    entryKind
	clock   time.Time
	content []byte
}

const entryHeader = 9

func (e entry) encode() []byte {
	encoded := append(make([]byte, 0, entryHeader+len(e.content)), byte(e.kind))
	return append(binary.BigEndian.AppendUint64(encoded, uint64(e.clock.UnixNano())), e.content...)
}

func decodeEntry(encoded []byte) (entry, error) {
	if len(encoded) < entryHeader {
		return entry{}, errors.New("an entry of the journal is missing")
	}
	return entry{entryKind(encoded[0]), time.Unix(0, int64(binary.BigEndian.Uint64(encoded[1:]))), encoded[entryHeader:]}, nil
}

// checkpoint is what was known before the entries that follow it.
type checkpoint struct {
	Sources json.RawMessage
	silences
	Files []*readFile
}

func packLogs(logs plog.Logs) ([]byte, error) {
	encoded, err := new(plog.ProtoMarshaler).MarshalLogs(logs)
	return s2.Encode(nil, encoded), err
}

func unpackLogs(packed []byte) (plog.Logs, error) {
	encoded, err := s2.Decode(nil, packed)
	if err != nil {
		return plog.Logs{}, err
	}
	return new(plog.ProtoUnmarshaler).UnmarshalLogs(encoded)
}

type journal struct {
	client storage.Client
	// index is as it is stored.
	index index
	// keeps is how long an entry is needed.
	keeps       time.Duration
	checkpoints []place
	// ids holds those of the spans that have been queued since the last write.
	ids []byte
	// savedChanges is the diagnosis' count as of the last write.
	savedChanges int
	isFailing    bool
}

type place struct {
	number uint64
	clock  time.Time
}

// noteQueued remembers the spans that stand for a record. Any of them could be the root of a trace that is made again.
func (j *journal) noteQueued(traces ptrace.Traces) {
	spantree.Each(traces, func(_ pcommon.Map, span ptrace.Span) {
		if kind := attr.Str(span.Attributes(), semconv.Kind); kind != semconv.KindStep && kind != semconv.KindLayer {
			id := span.SpanID()
			j.ids = append(j.ids, id[:]...)
		}
	})
}

// store writes a batch of lines, and with it whatever else is new. lines may be nil.
func (c *logsToTraces) store(ctx context.Context, lines []byte) error {
	err := c.write(ctx, lines)
	j := c.journal
	switch {
	case err != nil && !j.isFailing:
		c.logger.Error("Cannot write to storage, so logs are refused until that works again", zap.Error(err))
	case err == nil && j.isFailing && lines != nil:
		c.logger.Info("Storage can be written again")
		j.isFailing = false
	}
	if err != nil {
		j.isFailing = true
		return fmt.Errorf("hindspan: the storage extension %q cannot be written, so these logs were not taken; "+
			"free some space in its folder or make that writable, and they can be sent again: %w", c.config.Storage, err)
	}
	return nil
}

// save stores what is new, and lets the queue's messages go even if that fails. Their lines are stored, and sending makes room.
func (c *logsToTraces) save(ctx context.Context) {
	defer func() { c.queue.released = c.queue.next }()
	j := c.journal
	if j == nil {
		return
	}
	queueChanged := j.index.FirstMessage != c.queue.first() || j.index.NextMessage != c.queue.next
	if !queueChanged && !j.needsCheckpoint(c.clock) && !c.incidentsChanged() {
		return
	}
	if c.store(ctx, nil) != nil && len(c.queue.messages) == 0 {
		// If it is the journal itself that has filled the disk, only deleting from it helps.
		next := j.index
		next.FirstEntry, next.FirstMessage, next.NextMessage, next.Clock = j.firstNeeded(c.clock), c.queue.next, c.queue.next, c.clock
		_ = j.commit(ctx, next, nil) // the failure has been logged, and the next tick tries again
	}
}

func (c *logsToTraces) incidentsChanged() bool {
	return c.diagnosis != nil && c.diagnosis.Changes() != c.journal.savedChanges
}

func (j *journal) needsCheckpoint(now time.Time) bool {
	return len(j.checkpoints) == 0 || now.Sub(j.checkpoints[len(j.checkpoints)-1].clock) >= checkpointEvery
}

// firstNeeded returns the last checkpoint that is older than all that is still needed.
func (j *journal) firstNeeded(now time.Time) uint64 {
	first := j.index.FirstEntry
	for _, p := range j.checkpoints {
		if now.Sub(p.clock) >= j.keeps {
			first = p.number
		}
	}
	return first
}

// write changes nothing in memory unless it succeeds.
func (c *logsToTraces) write(ctx context.Context, lines []byte) error {
	j := c.journal
	next := index{format, j.firstNeeded(c.clock), j.index.NextEntry, c.queue.first(), c.queue.next, c.clock}
	var operations []*storage.Operation
	add := func(kind entryKind, content []byte) {
		if len(content) > 0 {
			operations = append(operations, storage.SetOperation(entryKey(next.NextEntry), entry{kind, c.clock, content}.encode()))
			next.NextEntry++
		}
	}

	checkpoints := j.checkpoints
	if j.needsCheckpoint(c.clock) {
		content, err := c.checkpoint()
		if err != nil {
			return err
		}
		checkpoints = append(checkpoints, place{next.NextEntry, c.clock})
		add(checkpointEntry, content)
	}
	add(idsEntry, j.ids)
	add(linesEntry, lines)
	unstored := c.queue.from(j.index.NextMessage)
	operations = append(operations, storing(unstored)...)
	changes := j.savedChanges
	if c.incidentsChanged() {
		saved, err := c.diagnosis.Save()
		if err != nil {
			return err
		}
		operations, changes = append(operations, storage.SetOperation(incidentsKey, saved)), c.diagnosis.Changes()
	}

	if err := j.commit(ctx, next, operations); err != nil {
		return err
	}
	for n := range unstored {
		if c.queue.spans > int64(c.config.MaxQueuedSpans) && unstored[n].number > c.queue.first() {
			unstored[n].encoded, unstored[n].fresh = nil, nil
		}
	}
	j.ids, j.savedChanges = j.ids[:0], changes
	j.checkpoints = slices.DeleteFunc(checkpoints, func(p place) bool { return p.number < next.FirstEntry })
	return nil
}

func (c *logsToTraces) checkpoint() ([]byte, error) {
	sources, err := c.tap.Remember()
	if err != nil {
		return nil, err
	}
	return json.Marshal(checkpoint{sources, c.tallies.silences, c.repeats.files})
}

// storing returns the operations that store some messages. The parts of a split one are put together again, as OTLP's encoding allows.
func storing(messages []message) (operations []*storage.Operation) {
	for _, m := range messages {
		switch key, last := messageKey(m.number), len(operations)-1; {
		case last >= 0 && operations[last].Key == key:
			operations[last].Value = slices.Concat(operations[last].Value, m.encoded)
		default:
			operations = append(operations, storage.SetOperation(key, m.encoded))
		}
	}
	return operations
}

// commit adds the new index to the operations, and deletes what that no longer lists.
func (j *journal) commit(ctx context.Context, next index, operations []*storage.Operation) error {
	for n := j.index.FirstEntry; n < next.FirstEntry; n++ {
		operations = append(operations, storage.DeleteOperation(entryKey(n)))
	}
	for n := j.index.FirstMessage; n < min(next.FirstMessage, j.index.NextMessage); n++ {
		operations = append(operations, storage.DeleteOperation(messageKey(n)))
	}
	encoded, err := json.Marshal(next)
	if err != nil {
		return err
	}
	if err := j.client.Batch(ctx, append(operations, storage.SetOperation(indexKey, encoded))...); err != nil {
		return err
	}
	j.index = next
	return nil
}
