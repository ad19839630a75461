package unwrap

import (
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
)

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
	for _, m := range members {
		if m.Key == key {
			return true
		}
	}
	return false
}

// YAMLKey returns the key with which a line of YAML begins, after its indentation.
func YAMLKey(content string) (key string, isKey bool) {
	const longest = 128
	key, rest, hasColon := strings.Cut(content[:min(len(content), longest)], ":")
	return key, hasColon && (rest == "" || rest[0] == ' ') && isName(key)
}
