package emit

import (
	"net"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/hindspan/hindspan/converter/internal/ascii"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/secrets"
	"github.com/hindspan/hindspan/semconv"
)

// maxAttributes bounds what a line of endless fields can cost.
const maxAttributes = 120

type attribute struct {
	key, text string
	number    int64
	isTrue    bool
	kind      pcommon.ValueType
}

// attributes collects the attributes of one span. Empty strings are left out.
type attributes struct {
	list   []attribute
	merged []string
	// fieldKeys saves building the same key again.
	fieldKeys map[string]string
}

func (a *attributes) str(key, value string) {
	if value != "" {
		a.list = append(a.list, attribute{key: key, text: value, kind: pcommon.ValueTypeStr})
	}
}

func (a *attributes) int(key string, value int64) {
	a.list = append(a.list, attribute{key: key, number: value, kind: pcommon.ValueTypeInt})
}

// count adds a number for which -1 means unknown.
func (a *attributes) count(key string, value int64) {
	if value >= 0 {
		a.int(key, value)
	}
}

func (a *attributes) bool(key string, value bool) {
	a.list = append(a.list, attribute{key: key, isTrue: value, kind: pcommon.ValueTypeBool})
}

// flag adds a boolean that is absent when false.
func (a *attributes) flag(key string, value bool) {
	if value {
		a.bool(key, true)
	}
}

// typed adds logged text as a number or a boolean if it is exactly one.
func (a *attributes) typed(key, value string) {
	if n, ok := wholeNumber(value); ok {
		a.int(key, n)
	} else if value == "true" || value == "false" {
		a.bool(key, value == "true")
	} else {
		a.str(key, value)
	}
}

// wholeNumber reads digits that print back as they were.
func wholeNumber(text string) (int64, bool) {
	const longest = 18 // which always fit
	hasLeadingZero := len(text) > 1 && text[0] == '0'
	if text == "" || len(text) > longest || hasLeadingZero {
		return 0, false
	}
	n := int64(0)
	for _, c := range []byte(text) {
		if !ascii.IsDigit(c) {
			return 0, false
		}
		n = n*10 + int64(c-'0')
	}
	return n, true
}

// field adds a logged field that has no key of its own.
func (a *attributes) field(name, value string) {
	if value == "" || len(a.list) >= maxAttributes {
		return
	}
	switch name {
	case "name", "namespace", "resourceVersion", "resource-version", "continue", "ID", "UID", "to":
		a.str(a.fieldKey(name), value) // opaque, even when all digits
	default:
		a.typed(a.fieldKey(name), secrets.Field(name, value))
	}
}

func (a *attributes) fieldKey(name string) string {
	key, ok := a.fieldKeys[name]
	if !ok {
		if a.fieldKeys == nil {
			a.fieldKeys = map[string]string{}
		}
		key = semconv.FieldPrefix + clean(strings.ReplaceAll(name[:min(len(name), 128)], " ", "_"))
		a.fieldKeys[name] = key
	}
	return key
}

func (a *attributes) address(hostKey, portKey, address string) {
	if host, port, err := net.SplitHostPort(address); err == nil {
		if number, err := strconv.ParseUint(port, 10, 16); err == nil {
			a.str(hostKey, host)
			a.int(portKey, int64(number))
			return
		}
	}
	a.str(hostKey, address)
}

func (a *attributes) object(o *kube.Object) {
	a.str(semconv.K8sAPIGroup, o.Group)
	a.str(semconv.K8sAPIVersion, o.Version)
	a.str(semconv.K8sResource, o.Resource)
	a.str(semconv.K8sSubresource, o.Subresource)
	a.str(semconv.K8sNamespace, o.Namespace)
	a.str(semconv.K8sName, o.Name)
}

// flush moves the attributes into m. Of two with one key, the later wins.
func (a *attributes) flush(m pcommon.Map) {
	m.EnsureCapacity(len(a.list) + min(len(a.merged), 1))
	for i := range a.list {
		switch each := &a.list[i]; each.kind {
		case pcommon.ValueTypeStr:
			m.PutStr(each.key, clean(each.text))
		case pcommon.ValueTypeInt:
			m.PutInt(each.key, each.number)
		default:
			m.PutBool(each.key, each.isTrue)
		}
	}
	if len(a.merged) > 0 {
		places := m.PutEmptySlice(semconv.LogMerged)
		places.EnsureCapacity(len(a.merged))
		for _, place := range a.merged {
			places.AppendEmpty().SetStr(clean(place))
		}
	}
	a.list, a.merged = a.list[:0], a.merged[:0]
}
