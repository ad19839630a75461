package kubelog

import (
	"testing"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
)

// A request for /healthz has no object, so that column of its row is empty.
func TestARowMayHaveEmptyColumns(t *testing.T) {
	row, _, _ := jsonscan.Scan(`{"AuditId":"a","Stage":"ResponseComplete","RequestUri":"/healthz","User":"","SourceIps":"","ObjectRef":"",`+
		`"ResponseStatus":"","Annotations":"","RequestReceivedTime":"2024-03-04T10:00:01Z","StageReceivedTime":"2024-03-04T10:00:03Z"}`, nil)
	p := ParseAudit(AuditEventOfRow(row), false)
	if p.Record == nil || p.Record.Request.URI != "/healthz" {
		t.Errorf("got %+v", p)
	}
}
