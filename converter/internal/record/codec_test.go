package record

import (
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// fill gives every field a value of its own, so that the test also fails for a field that is added later and not coded.
func fill(v reflect.Value, next *int64) {
	*next++
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), next)
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0), next)
		fill(v.Index(1), next)
	case reflect.String:
		v.SetString("text\x00µ" + string(rune('a'+*next)))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Uint8, reflect.Uint64:
		v.SetUint(uint64(*next))
	case reflect.Int, reflect.Int64:
		v.SetInt(-*next << 24)
	default: // the pointers, which the test sets
	}
}

func filled[T Record | Block | Etcd | Request | Event | SQL]() *T {
	value := new(T)
	fill(reflect.ValueOf(value).Elem(), new(int64))
	return value
}

func TestEveryKindOfRecordSurvivesPacking(t *testing.T) {
	for kind := KindBlock; kind <= KindSQL; kind++ {
		want := filled[Record]()
		want.Kind, want.Moved = kind, 0 // which the lane gives back, like Origin
		switch kind {
		case KindBlock:
			want.Block = filled[Block]()
		case KindAudit, KindRequestLine:
			want.Request = filled[Request]()
		case KindEvent:
			want.Event = filled[Event]()
		case KindSQL:
			want.SQL = filled[SQL]()
		default:
			want.Etcd = filled[Etcd]()
		}
		if diff := cmp.Diff(want, Decode(string(want.Append(nil)))); diff != "" {
			t.Errorf("kind %d (-want +got):\n%s", kind, diff)
		}
	}
}
