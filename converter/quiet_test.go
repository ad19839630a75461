package converter_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

func routineLine(at float64) string {
	var log logtest.Log
	log.Klog(at, "controller.go:624", "quota admission added evaluator for: endpoints")
	return log.String()
}

func periodsCovered(spans *spantest.Spans) (periods []string) {
	for _, s := range spans.Signals {
		if s.Kind == evidence.Covered {
			periods = append(periods, fmt.Sprint(s.Source.Service, " ", s.Start.Sub(logtest.Epoch), "-", s.End.Sub(logtest.Epoch)))
		}
	}
	return periods
}

func TestARecordAmongRoutineLinesIsFoundBehindAnyPrefix(t *testing.T) {
	for name, layout := range map[string]string{
		"runtime":    "2006-01-02T15:04:05.999999999Z stderr F ",
		"timestamps": "2006-01-02T15:04:05.000000000Z ",
		"journal":    "Jan 02 15:04:05 cp k3s[77]: ",
		"compose":    "k3s | ",
	} {
		var log strings.Builder
		for second := 1; second < 100; second++ {
			at := float64(second)
			text := routineLine(at)
			if second%30 == 1 {
				var slow logtest.Log
				slow.Serial = second
				slow.Get("settings", at-1, at)
				text = slow.String()
			}
			log.WriteString(prefixed(logtest.At(at).Format(layout))(text))
		}
		spans := spantest.ConvertText(t, defaults, log.String())
		same(t, name+": traces", len(spans.Roots), 4)
		same(t, name+": covered", periodsCovered(spans), []string{"kube-apiserver 1s-1m39s"})
	}
}

func TestRoutineLinesOfAnotherPodCoverNothingForThisOne(t *testing.T) {
	var log strings.Builder
	for second := range 10 {
		at := float64(second)
		fmt.Fprintf(&log, "[pod/kube-apiserver-cp%d/kube-apiserver] %s %s", second/5, logtest.At(at).Format("2006-01-02T15:04:05Z"), routineLine(at))
	}
	same(t, "covered", periodsCovered(spantest.ConvertText(t, defaults, log.String())), []string{"kube-apiserver 0s-4s", "kube-apiserver 5s-9s"})
}

func TestASectionThatResumesIsOneLog(t *testing.T) {
	var log strings.Builder
	var api, etcd logtest.Log
	for second := 1.0; second < 10; second += 2 {
		apiShown, etcdShown := api.Len(), etcd.Len()
		etcd.Range("/registry/configmaps/shop/settings", "", second-0.999, second)
		api.Get("settings", second-1, second+0.001)
		fmt.Fprintf(&log, "\n==> etcd.log <==\n%s\n==> kube-apiserver.log <==\n%s", etcd.String()[etcdShown:], api.String()[apiShown:])
	}
	spans := spantest.ConvertText(t, defaults, log.String())
	same(t, "joined", spans.Summary.EtcdJoined, 5)
	same(t, "periods", len(periodsCovered(spans)), 2)
}

func TestTwoPartsOfOneLogDoNotCoverTheTimeBetweenThem(t *testing.T) {
	const start = "==== START logs for container kube-apiserver of pod kube-system/kube-apiserver-cp0 ===="
	line := func(at float64) string { return logtest.At(at).Format("2006-01-02T15:04:05Z ") + routineLine(at) }
	for first, second := range map[string]string{
		start:                                   start,
		"==> kube-apiserver [0a1b2c3d4e5f] <==": "==> kube-apiserver [0a1b2c3d4e5f] <==",
		"==> kube-apiserver.log.1 <==":          "==> kube-apiserver.log <==",
	} {
		log := first + "\n" + line(1) + line(5) + second + "\n" + line(120) + line(125)
		same(t, first, periodsCovered(spantest.ConvertText(t, defaults, log)), []string{"kube-apiserver 1s-5s", "kube-apiserver 2m0s-2m5s"})
	}
}

func TestASignalAmongRoutineLinesIsFoundHoweverItsHeaderIsSpelt(t *testing.T) {
	const lost = "failed to renew lease kube-system/kube-scheduler: timed out waiting for the condition"
	for _, spelling := range [][2]string{
		{"leaderelection.go:285", " " + lost},
		{"leaderelection.go:285", "#011" + lost},
		{"app/server.go:150", "Version: v1.29.0"},
	} {
		var log logtest.Log
		log.Get("settings", 0, 1)
		log.WriteString(routineLine(2))
		log.Klog(3, spelling[0], spelling[1])
		found := 0
		for _, s := range spantest.ConvertText(t, defaults, log.String()).Signals {
			if s.Kind == evidence.LeaseLost || s.Kind == evidence.Started {
				found++
			}
		}
		same(t, spelling[1], found, 1)
	}
}

// The quick path stops at an empty line, so a log with one after each line is read in full.
func TestTheQuickPathFindsWhatAFullReadingFinds(t *testing.T) {
	read := func(log string) []string {
		spans := spantest.ConvertText(t, converter.Options{NotAfter: logtest.Epoch}, log)
		found := spans.Shapes()
		for _, s := range spans.Signals {
			found = append(found, fmt.Sprint(s.Kind, s.Start, s.End, s.Subject, s.Count))
		}
		slices.Sort(found)
		return found
	}
	paths, err := filepath.Glob(spantest.Incident("k1.34-*", "[ek]*.log.gz"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no logs: %v", err)
	}
	for _, path := range paths {
		log := prefixed("cp0 | ")(spantest.ReadUnpacked(t, path))
		same(t, path, read(log), read(strings.ReplaceAll(log, "\n", "\n\n")))
	}
}
