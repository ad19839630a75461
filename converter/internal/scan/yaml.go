package scan

import (
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/statuslog"
	"github.com/hindspan/hindspan/converter/internal/unwrap"
)

// Kubernetes objects in YAML are cut out of the text by their indentation, one object at a time, so that
// a list can be of any size. The library turns each into JSON, which is then read like any other manifest.
// Log services export YAML too. What turns out to be no Kubernetes object is read again, line by line.

// objectKeys are those with which a pod, a node, an event or a list of them can begin.
var objectKeys = []string{
	"apiVersion", "kind", "metadata", "items", "spec", "status", "data",
	"action", "count", "eventTime", "firstTimestamp", "involvedObject", "lastTimestamp", "message", "reason", "regarding",
	"reportingComponent", "reportingInstance", "source", "type",
}

// yamlState is where a document's lines have got to.
type yamlState struct {
	// indent is that of the document, and keyIndent that of the keys of the object that is being gathered.
	indent, keyIndent int
	// isItem is set if that object is an item of a list. expectsItem is set after the key "items".
	isItem, expectsItem bool
	keys                []string
	isAuditEvent        bool
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// opensYAML allows as much indentation as a code block in Markdown has.
func opensYAML(line string) bool {
	const deepest = 4
	indent := indentOf(line)
	if indent > deepest {
		return false
	}
	key, isKey := unwrap.YAMLKey(strings.TrimPrefix(line[indent:], "- "))
	return isKey && slices.Contains(objectKeys, key)
}

// continueYAML reports whether a line belongs to the pending document.
func (s *Stream) continueYAML(line string, number int) bool {
	u := s.pending
	state, indent := &u.yaml, indentOf(line)
	content := line[indent:]
	key, isKey := unwrap.YAMLKey(strings.TrimPrefix(content, "- "))
	hasDash := strings.HasPrefix(content, "- ")
	isNextItem := state.isItem && indent == state.keyIndent-len("- ")
	switch {
	case content == "" || content[0] == '#':
	case indent < state.indent, indent == state.indent && !isKey && !hasDash:
		return false
	case hasDash && (isNextItem || state.expectsItem || len(u.joined) == 0):
		s.beginYAMLObject(u, number, indent+len("- "), true)
		hasDash, indent = false, state.keyIndent
	case indent == state.indent && !hasDash && (state.isItem || len(u.joined) == 0 || slices.Contains(state.keys, key)):
		s.beginYAMLObject(u, number, indent, false)
	}
	if isKey && !hasDash && indent == state.keyIndent {
		state.addKey(key, content)
	}
	if len(u.joined)+len(line) > record.MaxBytes {
		return state.isManifest() // no pod or node is so large
	}
	u.joined = append(append(u.joined, line...), '\n')
	return true
}

func (y *yamlState) addKey(key, content string) {
	const mostKeys = 64
	if len(y.keys) < mostKeys {
		y.keys = append(y.keys, strings.Clone(key))
	}
	y.expectsItem = key == "items" && !y.isItem && strings.HasSuffix(content, ":")
	y.isAuditEvent = y.isAuditEvent || key == "apiVersion" && strings.Contains(content, "audit.k8s.io/")
}

// isManifest is like [unwrap.IsManifest].
func (y *yamlState) isManifest() bool {
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(y.keys, key) })
	}
	isVersioned := has("apiVersion") && has("metadata", "items", "data")
	return !y.isAuditEvent && (isVersioned || has("metadata") && has("spec", "status", "involvedObject"))
}

func (s *Stream) beginYAMLObject(u *unfinished, line, keyIndent int, isItem bool) {
	s.pending = nil // so that nothing in the last object can replace the document
	s.endYAMLObject(u)
	s.release()
	s.pending, u.line, u.joined = u, line, u.joined[:0]
	u.yaml = yamlState{indent: u.yaml.indent, keyIndent: keyIndent, isItem: isItem}
}

func (s *Stream) endYAMLObject(u *unfinished) {
	text := string(u.joined)
	if !u.yaml.isManifest() {
		s.readAgain(text, u.line)
		return
	}
	if !statuslog.MayShowStatus(text) {
		return
	}
	if u.yaml.isItem {
		text = strings.Replace(text, "- ", "  ", 1)
	}
	manifest, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		s.Known = true
		s.report(record.BadYAML, u.line)
		return
	}
	s.relex(context{}, string(manifest), u.line, lexManifest)
}

// readAgain reads lines that were held back in vain.
func (s *Stream) readAgain(text string, firstLine int) {
	l := &lexer{wantsSignals: s.scanner.WantsSignals, skipsYAML: true}
	s.applyAll(l.lex(text, false, false), firstLine)
	s.release()
}
