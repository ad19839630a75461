package parallel

import (
	"errors"
	"slices"
	"testing"
)

func TestResultsComeInOrderUntilAnError(t *testing.T) {
	full := errors.New("full")
	var got []int
	stage := Start(func(n int) int { return n * n }, func(square int) error {
		if got = append(got, square); len(got) == 5 {
			return full
		}
		return nil
	})
	for n := 0; n < 100 && stage.Put(n) == nil; n++ {
		continue
	}
	if err := stage.Close(); !errors.Is(err, full) || !slices.Equal(got, []int{0, 1, 4, 9, 16}) {
		t.Errorf("got %v and %v", got, err)
	}
}
