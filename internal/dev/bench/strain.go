//go:build unix

package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hindspan/hindspan/internal/dev/logtest"
)

// strain is a shape of input that tempts a program to hold everything, or to go over it again and again.
type strain struct {
	name    string
	command []string
	count   int
	// write puts so many of its parts in a folder.
	write func(folder string, count int)
}

var strains = []strain{
	{"60,000 audit events of 8 kB at once", []string{"convert"}, 60000, wideEvents},
	{"150,000 requests from tail -F", []string{"convert"}, 150000, tailed},
	{"10 clusters' storms, --separate", []string{"convert", "--separate"}, 10, clusters},
	{"500,000 incidents, report", []string{"report"}, 500000, months},
	{"30,000 files, report", []string{"report"}, 30000, smallFiles},
	{"10 JSON arrays of 3 MB", []string{"convert"}, 10, arrays},
	{"40,000 findings, compare", []string{"compare"}, 40000, findings},
	{"30,000 failing webhooks, report", []string{"report"}, 30000, failingWebhooks},
	{"dumps from 3,000 processes, report", []string{"report"}, 3000, dumps},
}

func measureStrains(folder string) {
	for _, s := range strains {
		fifth, whole := s.measure(folder, s.count/5), s.measure(folder, s.count)
		row(s.name, whole, fmt.Sprintf("%.1f times as long as a fifth of it", whole.seconds/fifth.seconds))
	}
}

func (s strain) measure(folder string, count int) run {
	s.write(folder, count)
	defer func() { check(os.RemoveAll(folder)) }()
	paths := []string{folder}
	if slices.Contains(s.command, "--separate") { // which takes each path for a cluster
		var err error
		paths, err = filepath.Glob(folder + "/*")
		check(err)
	}
	if s.command[0] == "compare" {
		paths = append(paths, folder)
	}
	return race(hindspan(slices.Concat(s.command, paths)...))[0]
}

// writeLog calls add count times. It holds one part at a time, since this program's peak memory would show in its children's.
func writeLog(name string, count int, add func(log *logtest.Log, i int)) {
	write(name, func(w io.Writer) {
		var log logtest.Log
		for i := range count {
			log.Reset()
			add(&log, i)
			_, _ = io.WriteString(w, log.String())
		}
	})
}

// addRead adds a request and etcd's record of it.
func addRead(log *logtest.Log, name string, start, end float64) {
	log.Get(name, start, end)
	log.Range("/registry/configmaps/shop/"+name, "", start+0.001, end-0.002)
}

// storm writes a stall in which 50,000 reads pile up and are released together.
func storm(folder string) string {
	random := rand.New(rand.NewPCG(1, 2))
	writeLog(folder+"/storm.log", 50000, func(log *logtest.Log, i int) {
		name := "hot"
		if i%2 == 0 {
			name = "cold-" + strconv.Itoa(i)
		}
		addRead(log, name, 20*random.Float64(), 30+random.Float64()/2)
	})
	return folder
}

func wideEvents(folder string, count int) {
	url := "/api/v1/pods?labelSelector=" + strings.Repeat("x", 8000)
	writeLog(folder+"/audit.log", count, func(log *logtest.Log, i int) {
		start := float64(i) / 1000
		log.Audit(logtest.Request{Name: "List", URL: url, Start: start, End: start + 1}, 200)
	})
}

func tailed(folder string, count int) {
	writeLog(folder+"/tail.txt", count, func(log *logtest.Log, i int) {
		start := 2 * float64(i)
		log.WriteString("\n==> etcd.log <==\n")
		log.Range("/registry/configmaps/shop/a", "", start+0.001, start+0.998)
		log.WriteString("\n==> kube-apiserver.log <==\n")
		log.Get("a", start, start+1)
	})
}

func clusters(folder string, count int) {
	const day, requests, perSecond = 86400, 15000, 500
	for cluster := range count {
		writeLog(fmt.Sprintf("%s/c%d.log", folder, cluster), requests, func(log *logtest.Log, i int) {
			start := float64(cluster*day) + float64(i)/perSecond
			addRead(log, strconv.Itoa(i), start, start+1)
		})
	}
}

func months(folder string, count int) {
	writeLog(folder+"/etcd.log", count, func(log *logtest.Log, i int) {
		start := 15 * float64(i)
		log.Range("/registry/configmaps/shop/a", "", start, start+0.15)
	})
}

func smallFiles(folder string, count int) {
	var log logtest.Log
	check(os.MkdirAll(folder, 0o755))
	for i := range count {
		start := 20 * float64(i)
		log.Reset()
		addRead(&log, "a", start, start+1)
		check(os.WriteFile(filepath.Join(folder, fmt.Sprintf("node-%d.log", i)), []byte(log.String()), 0o644))
	}
}

func arrays(folder string, count int) {
	line := `{"values":[0` + strings.Repeat(",0", 1500000) + "]}\n"
	writeLog(folder+"/mixed.log", count, func(log *logtest.Log, i int) {
		log.Get("a", float64(i), float64(i+1))
		log.WriteString(line)
	})
}

// findings writes slow calls, each to a webhook of its own.
func findings(folder string, count int) {
	writeLog(folder+"/kube-apiserver.log", count, func(log *logtest.Log, i int) {
		start := 20 * float64(i)
		log.Handler(logtest.Request{Name: "Create", URL: "/api/v1/namespaces/shop/pods", Start: start, End: start + 2},
			logtest.Nested("Call mutating webhook", fmt.Sprintf("webhook:w%d.example.com", i), start, start+2)+"]")
	})
}

// failingWebhooks writes failed calls, ten a second, each to a webhook of its own.
func failingWebhooks(folder string, count int) {
	writeLog(folder+"/kube-apiserver.log", count, func(log *logtest.Log, i int) {
		log.Klog(float64(i)/10, "dispatcher.go:225",
			fmt.Sprintf(`Failed calling webhook, failing closed w%d.example.com: failed calling webhook "w%[1]d.example.com": context deadline exceeded`, i))
	})
}

// dumps writes the metrics of many etcd processes, and as many incidents that they might explain.
func dumps(folder string, count int) {
	const histogram = "etcd_disk_wal_fsync_duration_seconds"
	months(folder, count)
	for i := range count {
		text := fmt.Sprintf("# TYPE process_start_time_seconds gauge\nprocess_start_time_seconds %d\netcd_server_id{server_id=\"%x\"} 1\n", logtest.At(-float64(i)).Unix(), i+1)
		text += fmt.Sprintf("%s_bucket{le=\"0.128\"} 90\n%[1]s_bucket{le=\"+Inf\"} 100\n%[1]s_sum 20\n", histogram)
		check(os.WriteFile(filepath.Join(folder, fmt.Sprintf("metrics-%d.txt", i)), []byte(text), 0o644))
	}
}

// raceHistory reads 1 GB of Prometheus' history: a recording, and the same lines again under names that hindspan has no use for.
func raceHistory(path string) {
	const size = 1e9
	// A shell writes it, since this program's peak memory would show in its children's.
	const repeat = `gzip -dc "$1" | grep -v '^#'; while gzip -dc "$1" | grep -v '^#' | sed 's/^/app_/'; do :; done`
	recording := filepath.Join("testdata", "incidents", "k1.33-etcd3.6-pressure", "prometheus.om.gz")
	check(exec.Command("sh", "-c", fmt.Sprintf(`{ %s; } | head -c %d | sed '$d' >"$2"`, repeat, int(size)), "sh", recording, path).Run())
	runs := race(tool("grep", "-c", "etcd_disk_wal_fsync", path), hindspan("report", path))
	rival("history: grep", runs[0], size)
	row("history: report on 1 GB", runs[1], times(runs[1], "grep", runs[0]))
	check(os.Remove(path))
}
