package hindspanconnector

import (
	"cmp"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/otel/attribute"

	"github.com/hindspan/hindspan/converter"
)

// identifying are the attributes, beside k8s.*, that tell one writer's log from another's.
var identifying = []string{"host.name", "container.id", "service.instance.id"}

func text(m pcommon.Map, key string) string {
	if value, ok := m.Get(key); ok {
		return value.AsString()
	}
	return ""
}

// numberedLine has the line's number in its file, or 0. beginsBatch is set if it is the first of its file in its batch.
type numberedLine struct {
	converter.Line
	number      int64
	beginsBatch bool
}

// eachLine presents each log record as a line of its source.
func eachLine(logs plog.Logs, clusterAttribute string, visit func(converter.Source, numberedLine) error) error {
	var previous string
	for _, resource := range logs.ResourceLogs().All() {
		attributes := resource.Resource().Attributes()
		carried, writer := describe(attributes, clusterAttribute)
		for _, scope := range resource.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				own := record.Attributes()
				path := cmp.Or(text(own, "log.file.path"), text(own, "log.file.name"), text(attributes, "log.file.path"), text(attributes, "log.file.name"))
				source := converter.Source{
					ID:       writer + path,
					Path:     path,
					Cluster:  cmp.Or(text(attributes, clusterAttribute), text(own, clusterAttribute)),
					Resource: carried,
				}
				line := numberedLine{Line: lineOf(record), beginsBatch: source.ID != previous}
				if number, isGiven := own.Get("log.file.record_number"); isGiven {
					line.number = number.Int()
				}
				previous = source.ID
				if err := visit(source, line); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// describe returns the attributes that go to the spans, and a name for the writer that does not depend on their order.
func describe(resource pcommon.Map, clusterAttribute string) (carried []attribute.KeyValue, writer string) {
	for key, value := range resource.All() {
		if strings.HasPrefix(key, "k8s.") || key == clusterAttribute {
			carried = append(carried, attribute.String(key, value.AsString()))
		}
	}
	sorted := attribute.NewSet(carried...)
	writer = sorted.Encoded(attribute.DefaultEncoder())
	for _, key := range identifying {
		writer += " " + text(resource, key)
	}
	return sorted.ToSlice(), writer + " "
}

// lineOf turns a body that was parsed back into JSON, so that there is only one parser.
func lineOf(record plog.LogRecord) converter.Line {
	line := converter.Line{Text: record.Body().AsString()}
	if record.Body().Type() == pcommon.ValueTypeBytes {
		line.Text = string(record.Body().Bytes().AsRaw())
	}
	if record.Timestamp() != 0 {
		line.Time = record.Timestamp().AsTime()
	}
	return line
}
