package codec

import (
	"math"
	"testing"
)

type sample struct {
	number  int64
	hash    uint64
	text    string
	yes, no bool
}

func (s *sample) code(c *Codec) {
	Int(c, &s.number)
	c.Fixed(&s.hash)
	c.Bools(&s.yes, &s.no)
	c.Strings(&s.text)
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	for _, want := range []sample{{}, {math.MinInt64, math.MaxUint64, "é\x00", true, false}, {math.MaxInt64, 1, "a", false, true}} {
		writer := Writer(nil)
		want.code(&writer)
		reader, got := Reader(string(writer.Bytes())), sample{}
		if got.code(&reader); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
