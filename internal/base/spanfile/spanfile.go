// Package spanfile reads the files that hindspan writes: OTLP JSON Lines, and
// OTLP protobuf with each message behind a 4-byte big-endian length.
//
// A message always holds whole traces and stands alone. So a file can be streamed and appended to, and damage
// costs only the messages that it touches. Upgrade is the one place that knows the spans of older releases.
package spanfile

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/safejson"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
)

// maxMessage is the largest request that OTLP advises servers to take.
const maxMessage = 64 << 20

// Format is the encoding of a span file.
type Format uint8

// The formats.
const (
	None Format = iota
	JSONLines
	Proto
)

// Detect recognises a span file by its first bytes.
func Detect(head []byte) Format {
	text := bytes.TrimLeft(head, "\ufeff \t\r\n")
	if rest, ok := bytes.CutPrefix(text, []byte("{")); ok && bytes.HasPrefix(bytes.TrimLeft(rest, " "), []byte(`"resourceSpans"`)) {
		return JSONLines
	}
	// The length, the field resource_spans, its own length, then any of its three fields.
	if len(head) < 8 || head[4] != 0x0a {
		return None
	}
	size := binary.BigEndian.Uint32(head)
	inner, n := binary.Uvarint(head[5:])
	lengthsFit := size <= maxMessage && n > 0 && inner < uint64(size)
	if !lengthsFit || 5+n >= len(head) || !slices.Contains([]byte{0x0a, 0x12, 0x1a}, head[5+n]) {
		return None
	}
	return Proto
}

// Read calls visit for each message. It tells damaged about each one that it
// cannot decode, by line or by number, and reads on where it can. It returns only visit's errors.
func Read(r io.Reader, format Format, visit func(ptrace.Traces) error, damaged func(number int, err error)) error {
	in := bufio.NewReaderSize(r, 256<<10)
	next, decoder := nextLine, ptrace.Unmarshaler(&ptrace.JSONUnmarshaler{})
	if format == Proto {
		next, decoder = nextFrame, &ptrace.ProtoUnmarshaler{}
	}
	var buffer bytes.Buffer
	for number := 1; ; number++ {
		buffer.Reset()
		readErr := next(in, &buffer)
		message := buffer.Bytes()
		if format == JSONLines {
			message = bytes.Trim(message, "\ufeff \t\r\n")
		}
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			damaged(number, readErr)
			return nil
		}
		if len(message) > 0 {
			traces, err := decoder.UnmarshalTraces(message)
			if err != nil {
				damaged(number, errDamaged)
			} else if err := visit(traces); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		}
	}
}

// EachFrame calls visit with the bytes of each message in a protobuf file, which visit may keep.
func EachFrame(r io.Reader, visit func(message []byte) error) error {
	in := bufio.NewReaderSize(r, 256<<10)
	var buffer bytes.Buffer
	for {
		buffer.Reset()
		err := nextFrame(in, &buffer)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(bytes.Clone(buffer.Bytes()))
		}
		if err != nil {
			return err
		}
	}
}

var (
	errDamaged = errors.New("these spans are cut short or damaged; convert the logs again")
	errTooBig  = fmt.Errorf("a message is larger than %d MiB, so the file is damaged; convert the logs again", maxMessage>>20)
)

func nextLine(in *bufio.Reader, into *bytes.Buffer) error {
	for into.Len() <= maxMessage {
		piece, err := in.ReadSlice('\n')
		into.Write(piece)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
	return errTooBig
}

func nextFrame(in *bufio.Reader, into *bytes.Buffer) error {
	var header [4]byte
	if _, err := io.ReadFull(in, header[:]); errors.Is(err, io.ErrUnexpectedEOF) {
		return errDamaged
	} else if err != nil {
		return err
	}
	size := int64(binary.BigEndian.Uint32(header[:]))
	if size > maxMessage {
		return errTooBig
	}
	_, err := io.CopyN(into, in, size)
	if errors.Is(err, io.EOF) {
		return errDamaged
	}
	return err
}

// Encode returns the pieces that make up the spans in a file. Spans that would make a
// message too large for Read become several messages, so traces may be left empty.
func Encode(traces ptrace.Traces, format Format) ([][]byte, error) {
	message, err := marshal(traces, format)
	switch {
	case err != nil:
		return nil, err
	case len(message) >= maxMessage && traces.SpanCount() > 1:
		halves := spantree.Halve(traces)
		first, firstErr := Encode(halves[0], format)
		second, secondErr := Encode(halves[1], format)
		return append(first, second...), errors.Join(firstErr, secondErr)
	case format == JSONLines:
		return [][]byte{append(message, '\n')}, nil
	}
	return [][]byte{binary.BigEndian.AppendUint32(nil, uint32(len(message))), message}, nil
}

func marshal(traces ptrace.Traces, format Format) ([]byte, error) {
	if format == Proto {
		return (&ptrace.ProtoMarshaler{}).MarshalTraces(traces)
	}
	message, err := (&ptrace.JSONMarshaler{}).MarshalTraces(traces)
	return safejson.Escape(message), err
}

// Upgrade gives the spans of the first format the two attributes that all later ones have. It leaves others as they are.
func Upgrade(traces ptrace.Traces) {
	isOld := false
	spantree.Each(traces, func(_ pcommon.Map, span ptrace.Span) {
		isOld = isOld || attr.Str(span.Attributes(), semconv.Activity) == "" && attr.Str(span.Attributes(), semconv.Kind) != ""
	})
	if !isOld {
		return
	}
	for _, root := range spantree.Build(traces) {
		root.EachSelfTime(func(n *spantree.Node, self int64) {
			if n.Activity() != "" {
				return
			}
			n.Attributes().PutStr(semconv.Activity, cmp.Or(activityOf(n, self), semconv.ActivityUnknown))
			if client := kube.ClientName(n.Str(attr.UserAgent), n.Str(attr.UserName), n.Str(attr.ClientAddress)); client != "" {
				n.Attributes().PutStr(semconv.Client, client)
			}
		})
	}
}

func activityOf(n *spantree.Node, self int64) string {
	if step, isStep := n.Step(); isStep {
		return step.Activity.In(n.Root().Str(semconv.K8sResource))
	}
	if n.Kind != semconv.KindRequest || n.IsStorage() {
		return n.Trace().Role.Activity()
	}
	// That format has no spans for a request's layers, so its own time goes to the one that has most of it.
	latency := func(layer string) int64 { return n.Int(attr.Latency(layer)) }
	isMost := func(duration int64) bool { return 2*duration > self }
	switch {
	case isMost(n.Int(semconv.QueueWait)):
		return semconv.ActivityQueue
	case isMost(latency("authentication")):
		return semconv.ActivityAuthentication
	case isMost(latency("authorization")):
		return semconv.ActivityAuthorization
	case len(n.Children) > 0 && !n.Children[0].IsStorage():
		return ""
	case isMost(latency("mutating_webhook") + latency("validating_webhook")):
		return semconv.ActivityWebhook
	case isMost(latency("etcd") - (n.Duration() - self)):
		return semconv.ActivityStorage
	case isMost(max(latency("response_write"), latency("serialize_response_object")) + latency("transform_response_object")):
		return semconv.ActivityResponse
	}
	return ""
}
