//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/hindspan/hindspan/internal/dev/logtest"
)

// growAudit repeats the recording's audit log, each copy a day later. It returns the size.
func growAudit(name string, size int) float64 {
	// Only one copy in so many keeps its slow requests, as in a cluster that is mostly well.
	const copiesPerSlowOne = 20
	whole, err := logtest.ReadUnpacked(recording + "/audit.log.gz")
	check(err)
	quick := quickEvents(whole)
	return write(name, func(w io.Writer) {
		for n, written := 0, 0; written < size; n++ {
			text := quick
			if n%copiesPerSlowOne == 0 {
				text = whole
			}
			count, err := w.Write(auditCopy(text, n))
			check(err)
			written += count
		}
	})
}

func quickEvents(log []byte) (quick []byte) {
	const slow = 100 * time.Millisecond
	for line := range bytes.Lines(log) {
		var event struct {
			Start time.Time `json:"requestReceivedTimestamp"`
			End   time.Time `json:"stageTimestamp"`
		}
		check(json.Unmarshal(line, &event))
		if event.End.Sub(event.Start) < slow {
			quick = append(quick, line...)
		}
	}
	return quick
}

// auditCopy returns the events n days later, with ids of their own.
func auditCopy(log []byte, n int) []byte {
	const day, idKey = "2006-01-02T", `"auditID":"`
	later := bytes.ReplaceAll(log, []byte(recordedOn.Format(day)), []byte(recordedOn.AddDate(0, 0, n).Format(day)))
	idStart := fmt.Sprintf("%08x", n)
	for line := range bytes.Lines(later) {
		_, id, _ := bytes.Cut(line, []byte(idKey))
		copy(id, idStart)
	}
	return later
}

// groupInDuckDB reads only the columns that it needs.
const groupInDuckDB = `SET threads = 2;
SELECT userAgent, verb, objectRef.resource, count(*), approx_quantile(epoch_us(stageTimestamp) - epoch_us(requestReceivedTimestamp), 0.99)
FROM read_json('%s', format = 'newline_delimited', columns = {userAgent: 'VARCHAR', verb: 'VARCHAR', objectRef: 'STRUCT(resource VARCHAR)',
	requestReceivedTimestamp: 'TIMESTAMP', stageTimestamp: 'TIMESTAMP'}) GROUP BY ALL`

func raceAudit(name string) {
	size := growAudit(name, 500e6)
	cloudWatch := wrap(name, ".cloudwatch", `{"logStreamName":"kube-apiserver-audit-0a1b2c","timestamp":%d,"message":%s,"ingestionTime":%[1]d,"eventId":"3912"}`)
	azure := wrap(name, ".azure", `{"category":"kube-audit","operationName":"Microsoft.ContainerService/managedClusters/diagnosticLogs/Read",`+
		`"properties":{"containerID":"7c1f","log":%[2]s,"stream":"stdout","pod":"kube-apiserver-6b9f-x2v7k"},"resourceId":"/SUBSCRIPTIONS/1/MANAGEDCLUSTERS/A","time":%[3]q}`)
	commands := []command{
		hindspan("top", name), hindspan("report", name), hindspan("report", cloudWatch), hindspan("report", azure),
		hindspan("top", "--by", "client,verb,resource", name),
	}
	if _, err := exec.LookPath("duckdb"); err == nil {
		commands = append(commands, tool("duckdb", "-c", fmt.Sprintf(groupInDuckDB, name)))
	}
	runs := race(commands...)
	for _, own := range []struct {
		name string
		run
	}{{"top --by client,verb,resource", runs[4]}, {"top", runs[0]}, {"report", runs[1]}} {
		remark := fmt.Sprintf("%.0f MB/s", own.rate(size))
		if len(runs) > 5 {
			remark += ", " + times(own.run, "DuckDB", runs[5])
		}
		row("audit: "+own.name, own.run, remark)
	}
	raceEarlier("audit: report", hindspan("report", name))
	if len(runs) > 5 {
		rival("audit: DuckDB", runs[5], size)
	}
	row("audit: report, in CloudWatch's JSON", runs[2], times(runs[2], "the bare log", runs[1]))
	row("audit: report, in Azure's JSON", runs[3], times(runs[3], "the bare log", runs[1]))
	check(errors.Join(os.Remove(cloudWatch), os.Remove(azure)))
	raceCompressed(name)
}

// wrap writes each event into an envelope, which takes its time in milliseconds, the event as a string, and its time as text.
func wrap(name, ending, envelope string) string {
	write(name+ending, func(w io.Writer) {
		eachLine(name, func(line []byte) {
			_, rest, _ := bytes.Cut(line, []byte(`"stageTimestamp":"`))
			stamp, _, _ := bytes.Cut(rest, []byte(`"`))
			at, err := time.Parse(time.RFC3339, string(stamp))
			check(err)
			fmt.Fprintf(w, envelope+"%.0[3]s\n", at.UnixMilli(), strconv.Quote(string(line)), stamp)
		})
	})
	return name + ending
}

func eachLine(name string, visit func(line []byte)) {
	file, err := os.Open(name)
	check(err)
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		visit(lines.Bytes())
	}
	check(lines.Err())
}

// raceCompressed cuts the log into gzipped files, as its rotation does.
func raceCompressed(name string) {
	const linesInFile = 100_000
	folder := name + ".rotated"
	var packed bytes.Buffer
	packer, count := gzip.NewWriter(&packed), 0
	flush := func() {
		check(packer.Close())
		write(fmt.Sprintf("%s/audit.log.%d.gz", folder, count), func(w io.Writer) { _, _ = packed.WriteTo(w) })
		packer.Reset(&packed)
	}
	eachLine(name, func(line []byte) {
		fmt.Fprintf(packer, "%s\n", line)
		if count++; count%linesInFile == 0 {
			flush()
		}
	})
	flush()
	row("audit: top, on gzipped files", race(hindspan("top", folder))[0], "")
}

// measureManyNames gives top a million users and a million objects.
func measureManyNames(name string, isLarge bool) {
	count := 1_000_000
	if isLarge {
		count = 4_500_000 // 2 GB
	}
	writeLog(name, count, func(log *logtest.Log, i int) {
		var event logtest.Log
		start, nth := float64(i)/1000, strconv.Itoa(i%1_000_000)
		event.Audit(logtest.Request{Name: "Update", URL: "/api/v1/nodes/n" + nth, Start: start, End: start + 0.01, AuditID: strconv.Itoa(i)}, 200)
		log.WriteString(strings.Replace(event.String(), "alice", "user-"+nth, 1))
	})
	for _, arguments := range [][]string{{"top"}, {"top", "--by", "user"}, {"top", "--by", "object"}} {
		row("a million names: "+strings.Join(arguments, " "), hindspan(append(arguments, name)...).once(), strconv.Itoa(count)+" events")
	}
	check(os.Remove(name))
}
