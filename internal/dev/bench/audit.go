//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/klauspost/compress/gzip"
)

// growAudit repeats the recording's audit log, each copy a day later. It returns the size.
func growAudit(name string, size int) float64 {
	// Only one copy in so many keeps its slow requests, as in a cluster that is mostly well.
	const copiesPerSlowOne = 20
	whole := readAudit()
	quick := quickEvents(whole)
	return write(name, func(w io.Writer) error {
		for n, written := 0, 0; written < size; n++ {
			text := quick
			if n%copiesPerSlowOne == 0 {
				text = whole
			}
			count, err := w.Write(auditCopy(text, n))
			if err != nil {
				return err
			}
			written += count
		}
		return nil
	})
}

func readAudit() []byte {
	file, err := os.Open(recording + "/audit.log.gz")
	check(err)
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	check(err)
	text, err := io.ReadAll(unpacked)
	check(err)
	return text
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
