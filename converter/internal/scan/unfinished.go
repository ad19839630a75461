package scan

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hindspan/hindspan/converter/internal/ascii"
	"github.com/hindspan/hindspan/converter/internal/etcdlog"
	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/known"
	"github.com/hindspan/hindspan/converter/internal/kubelog"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/converter/internal/unwrap"
)

// maxContinuations bounds the lines that are tried as the rest of a cut record.
const maxContinuations = 200

// screenWidths are those at which a line was more likely broken by a terminal than between words.
var screenWidths = []int{80, 100, 120, 132, 160, 200}

// reason is why a line may go on in the next one.
type reason uint8

const (
	runtimePiece reason = iota // CRI's P tag
	dockerLine
	prettyJSON
	yamlDocument
	cutBlockLine
	cutObject
	cutBody // an audit event that is cut inside a body
	cutText
)

// unfinished is a line that later lines may complete.
type unfinished struct {
	reason  reason
	context context
	text    string
	line    int
	// joined is text with the later lines so far.
	joined []byte
	added  int
	// width is that of the latest line.
	width int
	// lastPiece is the length of the latest piece, before bodies were dropped from it.
	lastPiece int
	tooLong   bool
	bodies    unwrap.BodyDropper
	// objects and skipped are the state of a pretty-printed document.
	objects []openObject
	skipped *jsonscan.Skipper
	yaml    yamlState
}

func (l *lexer) unfinished(c *context, why reason, text string) {
	l.finishBatches() // the lines that follow may go to finish this one
	l.add(c, unfinishedLine).unfinished = &unfinished{reason: why, context: *c, text: text, width: utf8.RuneCountInString(c.prefix + text)}
}

// hold makes u the stream's pending line.
func (s *Stream) hold(u *unfinished, line int) {
	s.release()
	s.pending, s.pendingSince, u.line = u, s.now(), line
	switch u.reason {
	case prettyJSON:
		s.continueDocument(u.text, line)
	case yamlDocument:
		u.yaml.indent = indentOf(u.text)
		s.continueYAML(u.text, line)
	default:
		u.joined, u.lastPiece = append(u.joined, u.text...), len(u.text)
	}
}

// release gives up on the rest of the pending line, and keeps what there is of it.
func (s *Stream) release() {
	u := s.pending
	s.pending = nil
	if u == nil || u.tooLong {
		return
	}
	switch u.reason {
	case prettyJSON:
		s.relex(context{}, string(u.joined), u.line, lexDocument)
	case yamlDocument:
		s.endYAMLObject(u)
	case runtimePiece, dockerLine:
		s.relex(u.context, string(u.joined), u.line, lexFinal)
	default:
		s.relex(u.context, u.text, u.line, lexFinal)
	}
}

// offer reports whether the pending line took a further line.
func (s *Stream) offer(line string, number int) bool {
	switch s.pending.reason {
	case prettyJSON:
		return s.continueDocument(line, number)
	case yamlDocument:
		return s.continueYAML(line, number)
	case runtimePiece:
		return s.continueRuntime(line, number)
	case dockerLine:
		return s.continueDocker(line)
	case cutBody:
		return s.continueBody(line)
	default:
		return s.continueCut(line, number)
	}
}

func (s *Stream) addPiece(piece string, last bool) {
	u := s.pending
	u.lastPiece = len(piece)
	if !u.tooLong {
		u.joined = u.bodies.Drop(append(u.joined, piece...))
	}
	if len(u.joined) > record.MaxBytes {
		s.report(record.TooLong, u.line)
		u.joined, u.tooLong = nil, true
	}
	if last {
		s.pending = nil
		s.relex(u.context, strings.TrimSuffix(string(u.joined), "\n"), u.line, lexOpen)
	}
}

func (s *Stream) continueRuntime(line string, number int) bool {
	prefix, piece, partial, ok := unwrap.CRI(line)
	if !ok {
		return false
	}
	if strings.Contains(prefix, " stdout ") != strings.Contains(s.pending.context.prefix, " stdout ") {
		s.relex(context{}, line, number, lexFinal) // the other stream may come between pieces
	} else {
		s.addPiece(piece, !partial)
	}
	return true
}

func (s *Stream) continueDocker(line string) bool {
	piece, ok := s.pending.payload(line)
	// Docker cuts at 16 KiB. Other shippers write the same keys but drop the newline.
	const nearlyFull = 16000
	at, shape := unwrap.Find(piece)
	opensRecord := at == 0 && shape != unwrap.NoShape
	if !ok || opensRecord && s.pending.lastPiece < nearlyFull {
		return false
	}
	s.addPiece(piece, strings.HasSuffix(piece, "\n"))
	return true
}

// continueBody passes over the lines that hold the rest of an audit event's body, up to the fields that follow it.
func (s *Stream) continueBody(line string) bool {
	const afterBodies = `"requestReceivedTimestamp":`
	u := s.pending
	payload, ok := u.payload(line)
	if _, isHeading := unwrap.Heading(line); !ok || isHeading || unwrap.BeginsWithRecord(payload) {
		return false
	}
	if at := strings.Index(payload, afterBodies); at >= 0 {
		s.pending = nil
		s.relex(u.context, u.text+","+payload[at:], u.line, lexOpen)
	}
	return true
}

// payload strips from a later line the layers that were around the unfinished one.
func (u *unfinished) payload(line string) (string, bool) {
	if u.context.key != "" {
		at, shape := unwrap.Find(line)
		if shape != unwrap.Object {
			return line, u.reason != dockerLine
		}
		members, _, _ := jsonscan.Scan(line[at:], nil)
		if text, ok := findMember(members, u.context.key, 2); ok {
			return text, true
		}
		return findMember(members, "textPayload", 0)
	}
	line = unwrap.StripPrefix(line, u.context.prefix)
	if u.context.quoted && strings.HasPrefix(line, `"`) {
		if _, content, _, ok := unwrap.Quoted(line, 1); ok {
			return content, true
		}
	}
	return line, true
}

// continueCut tries a line as the rest of a record that a wrap, or a newline in an error, has cut.
func (s *Stream) continueCut(line string, number int) bool {
	u := s.pending
	payload, ok := u.payload(line)
	payload = strings.TrimSuffix(payload, "\n")
	_, isHeading := unwrap.Heading(line)
	end := unwrap.NextRecord(payload)
	u.added++
	isSomethingElse := isHeading || end == 0 && payload != ""
	tooLong := u.added > maxContinuations || len(u.joined)+end > record.MaxBytes
	if !ok || isSomethingElse || tooLong {
		return false
	}
	piece := payload[:end]
	if !holdsError(u.text) && strings.HasPrefix(piece, "  ") {
		piece = " " + strings.TrimLeft(piece, " ") // a wrapped line may be indented
	}
	width := utf8.RuneCountInString(line)
	s.ragged = s.ragged || s.lastCutWidth != 0 && s.lastCutWidth != u.width
	isScreenWidth := u.width == width || u.width == s.lastCutWidth || slices.Contains(screenWidths, u.width)
	joints := u.joints(piece, isScreenWidth && !s.ragged)
	s.lastCutWidth, u.width = u.width, width
	for _, joint := range joints {
		if !strings.ContainsAny(piece, ")}]DN") { // the bytes with which a whole line can end
			break
		}
		if whole := string(u.joined) + joint + piece; u.isWhole(whole) {
			s.pending = nil
			if strings.HasSuffix(u.context.prefix, ": '") {
				whole = strings.ReplaceAll(whole, "''", "'") // a string of YAML
			}
			s.relex(u.context, whole, u.line, lexFinal)
			s.relex(context{Wrapping: u.context.Wrapping}, payload[end:], number, lexOpen)
			return true
		}
	}
	if end < len(payload) {
		return false
	}
	u.joined = append(append(u.joined, joints[0]...), piece...)
	return true
}

// joints returns what may have stood at the line break, the likeliest first: a
// newline in an error, a space where words were wrapped, or nothing.
func (u *unfinished) joints(next string, fixedWidth bool) []string {
	last := u.joined[len(u.joined)-1]
	inNumber := next != "" && ascii.IsDigit(next[0]) && ascii.IsDigit(last)
	word := u.joined[bytes.LastIndexAny(u.joined, ` "`)+1:]
	inPath := bytes.ContainsAny(word, "/") && !strings.Contains(`;>]),`, string(rune(last)))
	switch {
	case u.reason == cutBlockLine && !inNumber && holdsError(u.text):
		return []string{"\n", ""}
	case last == ' ' || strings.HasPrefix(next, " "):
		return []string{""}
	case strings.HasPrefix(next, "("):
		return []string{" "}
	case inNumber || inPath || fixedWidth:
		return []string{"", " "}
	}
	return []string{" ", ""}
}

func (u *unfinished) isWhole(text string) bool {
	switch u.reason {
	case cutBlockLine:
		line, _ := kubelog.ParseLine(text)
		return !line.Cut
	case cutObject:
		_, _, how := jsonscan.Scan(text[strings.IndexByte(text, '{'):], nil)
		return how == jsonscan.Closed
	default:
		_, body, _ := strings.Cut(text, "|")
		return known.Etcd(etcdlog.TextLine(stamp.Time{Form: stamp.Local}, body)).Flaw == record.NoFlaw
	}
}

type lexMode uint8

const (
	lexOpen lexMode = iota // the text may be unfinished in its turn
	lexFinal
	lexDocument
	lexManifest // a document that is known to be an item of a Kubernetes list
)

// relex lexes text that was put together from several lines, and applies the result.
func (s *Stream) relex(c context, text string, line int, mode lexMode) {
	l := lexer{final: mode != lexOpen, multiline: mode == lexDocument, wantsSignals: s.scanner.WantsSignals}
	if mode == lexManifest {
		l.manifest(&c, text)
	} else {
		l.text(c, text)
	}
	l.finishBatches()
	for i := range l.entries {
		s.apply(&l.entries[i], line+l.entries[i].line)
	}
}
