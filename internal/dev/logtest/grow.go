package logtest

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"time"
)

var (
	auditIDStart = regexp.MustCompile(`audit-id:[0-9a-f]{8}`)
	routineLine  = regexp.MustCompile(`(?m)^.*(Skipping API|Adding GroupVersion|Starting |quota admission|/etcd\.go:|started to purge).*\n`)
)

// Repeat writes copies of a recorded log, each a day after the last and with
// audit ids of its own. noise adds that many times as many bytes of the log's routine lines.
func Repeat(w io.Writer, log []byte, day time.Time, copies, noise int) error {
	routine := bytes.Join(routineLine.FindAll(log, -1), nil)
	text := append([]byte("\n"), bytes.Repeat(routine, noise*len(log)/max(len(routine), 1))...)
	text = append(text, log...)
	ids := auditIDStart.FindAllIndex(text, -1)
	for n := range copies {
		for _, at := range ids {
			copy(text[at[0]:], fmt.Sprintf("audit-id:%08x", n))
		}
		dated := text
		for _, layout := range []string{"2006-01-02T", "02-Jan-2006 ", "\nI0102 ", "\nW0102 ", "\nE0102 "} {
			dated = bytes.ReplaceAll(dated, []byte(day.Format(layout)), []byte(day.AddDate(0, 0, n).Format(layout)))
		}
		if _, err := w.Write(dated[1:]); err != nil {
			return err
		}
	}
	return nil
}
