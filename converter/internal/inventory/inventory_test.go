package inventory_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// describe words each instance as "name files runs", and marks those that are missing or no part of the control plane.
func describe(t *testing.T, files ...string) string {
	t.Helper()
	var all []string
	for _, i := range spantest.ConvertFiles(t, converter.Options{}, files...).Summary.Inventory {
		text := fmt.Sprint(cmp.Or(i.Name, i.Service), " ", len(i.Logs))
		for _, run := range i.Runs {
			text += " " + string(run.Ending)
		}
		if i.Missing {
			text = "missing"
		}
		if i.Bystander {
			text += " bystander"
		}
		all = append(all, text)
	}
	return strings.Join(all, "; ")
}

// member returns the log of the nth of some voters, which has a slow call every ten seconds.
func member(n, voters int, hasStart bool, from, to float64) string {
	log := logtest.Log{Serial: 1000*n + int(from)}
	if hasStart {
		log.StartUp(from+float64(n)/7, n, voters)
	}
	for at := from + 5 + float64(n)/7; at < to; at += 10 {
		log.Range("/registry/pods/a/b", "", at, at+0.2)
	}
	return log.String()
}

func TestWhoIsWho(t *testing.T) {
	var stop logtest.Log
	stop.Zap(100, "received signal; shutting down", "signal", "terminated")
	first, later := member(0, 1, true, 0, 100), member(0, 1, false, 95, 200)
	for name, c := range map[string]struct {
		files []string
		want  string
	}{
		"a rotated file is the same member":     {[]string{"etcd.log.1", first, "etcd.log", later}, "cp0 2 unknown"},
		"so is a file that continues another":   {[]string{"a.log", first, "b.log", later}, "cp0 2 unknown"},
		"files that overlap in time are two":    {[]string{"a.log", first, "b.log", member(1, 1, false, 0, 100)}, "b 1 unknown; cp0 1 unknown"},
		"a copy does not stand in for a member": {[]string{"a.log", member(0, 3, true, 0, 100), "b.log", member(0, 3, true, 0, 100)}, "missing; missing; cp0 2 unknown"},
		"one file can hold two members":         {[]string{"all.log", member(0, 2, true, 0, 100) + member(1, 2, true, 0, 100)}, "cp0 1 unknown; cp1 1 unknown"},
		"a clean stop ends a run":               {[]string{"etcd.log", first + stop.String() + member(0, 1, true, 110, 200)}, "cp0 1 stopped unknown"},
		"so does a panic":                       {[]string{"etcd.log", first + "panic: freepages: failed\n\ngoroutine 1 [running]:\n"}, "cp0 1 crashed"},
		"an application's etcd is only a bystander": {
			[]string{"kube-system_etcd-cp0_1/etcd/0.log", first, "shop_etcd-0_2/etcd/0.log", strings.ReplaceAll(member(1, 1, true, 0, 100), "/registry", "/shop")},
			"etcd-0 1 unknown bystander; etcd-cp0 1 unknown"},
	} {
		if got := describe(t, c.files...); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
