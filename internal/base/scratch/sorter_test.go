package scratch

import (
	"encoding/binary"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

func TestMergeSortsByAdjustedTime(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	adjust := func(lane int, time int64) int64 { return time - int64(lane)*300 }
	for _, budget := range []int{DefaultBudget, 2000} {
		s, random := NewSorter(budget), rand.New(rand.NewPCG(1, 2))
		var want []int64
		for range 3000 {
			lane, time := random.IntN(5), random.Int64N(1000)
			want = append(want, adjust(lane, time))
			if err := s.Add(lane, time, binary.AppendVarint(nil, time)); err != nil {
				t.Fatal(err)
			}
		}
		slices.Sort(want)
		for range 2 {
			var got []int64
			err := s.Merge(adjust, func(lane int, payload []byte) error {
				time, _ := binary.Varint(payload)
				got = append(got, adjust(lane, time))
				return nil
			})
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("budget %d: %d records, sorted %t, error %v", budget, len(got), slices.IsSorted(got), err)
			}
		}
		if left, _ := os.ReadDir(temp); (s.file != nil) != (budget == 2000) || len(left) > 0 || s.Close() != nil {
			t.Errorf("budget %d: spilled %t, and %d files have names", budget, s.file != nil, len(left))
		}
	}
}

func BenchmarkSort(b *testing.B) {
	payload := make([]byte, 400)
	b.ReportAllocs()
	b.SetBytes(100000 * 400)
	for b.Loop() {
		s := NewSorter(DefaultBudget)
		for i := range 100000 {
			_ = s.Add(i%2, int64(i^0xff), payload)
		}
		if err := s.Merge(func(_ int, t int64) int64 { return t }, func(int, []byte) error { return nil }); err != nil || s.Close() != nil {
			b.Fatal(err)
		}
	}
}
