package compare

import (
	"strings"
	"testing"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/dev/logtest"
)

func TestAnEtcdThatIsQuietAfterTheSplitStillHasALog(t *testing.T) {
	const splitAt, end = 600, 780
	for lastLine, want := range map[float64]string{splitAt - 30: "", splitAt - 400: "one etcd log ends over five minutes before the later side begins"} {
		split := &Split{At: logtest.At(splitAt), Before: NewSide(diagnosis.Options{}), After: NewSide(diagnosis.Options{})}
		defer split.Before.Close()
		defer split.After.Close()
		covered := func(source evidence.Source, until float64) evidence.Signal {
			return evidence.Signal{Kind: evidence.Covered, Source: source, Start: logtest.At(0), End: logtest.At(until)}
		}
		err := split.AddSignals(t.Context(), []evidence.Signal{
			covered(evidence.Source{Service: attr.Etcd, Instance: "cp0"}, lastLine), covered(evidence.Source{Service: attr.APIServer, Audit: true}, end),
		})
		if err != nil {
			t.Fatal(err)
		}
		c, err := Sides(split.Before, split.After, [2]converter.Summary{}, split.At)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(c.Doubts, "; "); got != want || c.After.Covered != 3*time.Minute {
			t.Errorf("etcd's last line at %v s: the doubts are %q, want %q", lastLine, got, want)
		}
	}
}
