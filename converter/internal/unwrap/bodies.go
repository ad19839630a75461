package unwrap

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
)

// longestBodyOpening bounds the text from a body's key to its bracket, which a break between pieces may split.
const longestBodyOpening = 32

// IsBodyKey reports the keys under which an audit event holds a request's or a response's object.
func IsBodyKey(key string) bool {
	return strings.EqualFold(key, "requestObject") || strings.EqualFold(key, "responseObject")
}

// BodyDropper empties the bodies of the audit events in one line, while the line
// is still arriving. A body can be of any size, and nothing in it is ever needed.
type BodyDropper struct {
	// done is how much of the line has been dealt with.
	done int
	// body is set while inside one.
	body *jsonscan.Skipper
}

// Drop takes what it returned last time, with more bytes appended. It works
// in place, and leaves alone whatever follows the first line break.
func (d *BodyDropper) Drop(text []byte) []byte {
	kept, rest := text[:d.done], text[d.done:]
	for len(rest) > 0 {
		if d.body != nil {
			kept, rest = d.skipBody(kept, rest)
			continue
		}
		bracket := bytes.IndexAny(rest, "{[\n")
		if bracket < 0 || rest[bracket] == '\n' {
			break
		}
		kept = append(kept, rest[:bracket+1]...)
		rest = rest[bracket+1:]
		d.body = openBody(kept)
	}
	kept = append(kept, rest...)
	d.done = len(kept)
	return kept
}

// skipBody keeps only the closing bracket of a body.
func (d *BodyDropper) skipBody(kept, rest []byte) (newKept, newRest []byte) {
	n, end := d.body.Skip(rest)
	if end == jsonscan.Closed {
		kept = append(kept, rest[n-1])
	}
	if end != jsonscan.Cut {
		d.body = nil
	}
	return kept, rest[n:]
}

// Forget says that the first n bytes have been taken off the line.
func (d *BodyDropper) Forget(n int) { d.done -= n }

// openBody returns a Skipper if text ends with the key and the opening bracket of a body.
func openBody(text []byte) *jsonscan.Skipper {
	bracket := len(text) - 1
	before := bytes.TrimRight(text[max(bracket-longestBodyOpening, 0):bracket], " ")
	before, isValue := bytes.CutSuffix(before, []byte(`":`))
	if !isValue {
		return nil
	}
	before, quoted := bytes.CutSuffix(before, []byte(`\`))
	key := before[bytes.LastIndexByte(before, '"')+1:]
	if !IsBodyKey(string(key)) {
		return nil
	}
	body := &jsonscan.Skipper{Quoted: quoted}
	body.Skip(text[bracket:])
	return body
}

// WithoutBodies returns a whole line with the bodies of its audit events emptied.
func WithoutBodies(line string) string {
	return string(new(BodyDropper).Drop([]byte(line)))
}

// IsAuditEvent reports whether an object, which may be cut short, is an audit event.
func IsAuditEvent(members []jsonscan.Member) bool {
	return hasKey(members, "auditID") || hasKey(members, "AuditId")
}

// IsRecord reports whether an object, which may be cut short, is one line of a structured log.
func IsRecord(members []jsonscan.Member) bool {
	return IsAuditEvent(members) || hasKey(members, "ts") && hasKey(members, "caller")
}

// IsManifest reports whether an object, which may be cut short, is a Kubernetes
// object or a list of them. A pod's status may quote log lines, but it is no log:
// the lines are a fragment, from any program and any time.
func IsManifest(members []jsonscan.Member) bool {
	var versioned, hasMetadata, hasItems, hasState bool
	for _, m := range members {
		switch m.Key {
		case "apiVersion":
			if strings.HasPrefix(m.Text(), "audit.k8s.io/") {
				return false // a batch of events, as the audit webhook gets them
			}
			versioned = true
		case "metadata":
			hasMetadata = m.IsNested()
		case "items", "data":
			hasItems = m.IsNested()
		case "spec", "status":
			hasState = hasState || m.IsNested()
		}
	}
	if versioned {
		return hasMetadata || hasItems
	}
	return hasMetadata && hasState // the items of a list from the API have no apiVersion of their own
}

// IsCloudAuditEntry reports an entry of Google's Cloud Audit Logs.
func IsCloudAuditEntry(members []jsonscan.Member) bool {
	return slices.ContainsFunc(members, func(m jsonscan.Member) bool {
		return m.Key == "protoPayload" && strings.Contains(m.Raw, "google.cloud.audit.AuditLog")
	})
}

// HoldsNoRecords reports the keys whose objects belong to a manifest, or to the body of an audit event.
func HoldsNoRecords(key string) bool {
	return slices.Contains([]string{"spec", "status", "managedFields"}, key) || IsBodyKey(key)
}

// IsAuditTail reports a line that is the end of an audit event without its beginning.
func IsAuditTail(line string) bool {
	return strings.Contains(line, `"stageTimestamp":`) && !strings.Contains(line, `"auditID"`)
}

func hasKey(members []jsonscan.Member, key string) bool {
	return jsonscan.Lookup(members, key).Key == key
}

// YAMLKey returns the key with which a line of YAML begins, after its indentation.
func YAMLKey(content string) (key string, isKey bool) {
	const longest = 128
	key, rest, hasColon := strings.Cut(content[:min(len(content), longest)], ":")
	return key, hasColon && (rest == "" || rest[0] == ' ') && isName(key)
}
