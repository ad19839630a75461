package kubelog

import (
	"slices"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
)

// auditKeys gives the audit event's key for each column of AKS's AKSAudit and AKSAuditAdmin tables.
var auditKeys = map[string]string{
	"AuditId": "auditID", "Stage": "stage", "RequestUri": "requestURI", "Verb": "verb", "User": "user", "SourceIps": "sourceIPs",
	"UserAgent": "userAgent", "ObjectRef": "objectRef", "ResponseStatus": "responseStatus", "Annotations": "annotations",
	"RequestReceivedTime": "requestReceivedTimestamp", "StageReceivedTime": "stageTimestamp",
}

// structuredKeys are those whose values are objects or lists.
var structuredKeys = []string{"user", "sourceIPs", "objectRef", "responseStatus", "annotations"}

// AuditEventOfRow returns the members of the audit event that a row of such a table holds.
func AuditEventOfRow(row []jsonscan.Member) (event []jsonscan.Member) {
	for _, column := range row {
		key, known := auditKeys[column.Key]
		if !known {
			continue
		}
		column.Key = key
		// An export may put an object into a string.
		if column.IsString() && slices.Contains(structuredKeys, key) {
			column.Raw = column.Text()
		}
		event = append(event, column)
	}
	return event
}
