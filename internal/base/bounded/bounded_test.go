package bounded

import "testing"

func TestTheLatestStayAndTheOldestGo(t *testing.T) {
	var m Map[int, int]
	const all = 2*Remembered + 1
	for n := range all {
		m.Put(n, -n)
	}
	if value, found := m.Get(all - Remembered); !found || value != Remembered-all {
		t.Errorf("a recent entry gives %d, %t", value, found)
	}
	if _, found := m.Get(0); found {
		t.Error("the oldest entry is still there")
	}
}
