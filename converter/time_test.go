package converter_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// blockAt words a one-second block that began at a wall time such as "25-Oct-2026 02:30:00".
func blockAt(id int, wall string) string {
	return fmt.Sprintf("Trace[%d]: \"Get\" url:/x (%s.000) (total time: 1000ms):\nTrace[%[1]d]: [1s] [1s] END\n", id, wall)
}

func starts(spans *spantest.Spans) (all []string) {
	for _, root := range spans.Roots {
		all = append(all, root.StartTimestamp().AsTime().Format("2006-01-02 15:04:05"))
	}
	return all
}

func etcdClientAt(zoned string) string {
	return `{"level":"warn","ts":"` + zoned + `","logger":"etcd-client","caller":"v3/retry_interceptor.go:1","msg":"retrying of unary invoker failed"}` + "\n"
}

func TestZonesAndYears(t *testing.T) {
	paris, err := time.LoadLocation("Europe/Paris")
	check(t, err)
	request := func(clock string) string {
		return "I" + clock + `.000000 1 httplog.go:1] "HTTP" verb="GET" URI="/x" latency="1s" resp=200` + "\n"
	}
	for name, test := range map[string]struct {
		zone      *time.Location
		log       string
		want      []string
		assumeUTC bool
	}{
		"no evidence": {nil, blockAt(1, "04-Jul-2026 12:00:00"), []string{"2026-07-04 12:00:00"}, true},
		"the flag beats a wrapper": {paris, prefixed("2026-07-04T12:00:01Z ")(blockAt(1, "04-Jul-2026 12:00:00")),
			[]string{"2026-07-04 10:00:00"}, false},
		"a wrapper's clock": {nil, prefixed("2026-07-04T06:15:01Z ")(blockAt(1, "04-Jul-2026 12:00:00")), []string{"2026-07-04 06:15:00"}, false},
		"a zoned line that comes later": {nil, blockAt(1, "04-Jul-2026 12:00:00") + etcdClientAt("2026-07-04T12:10:00.000-0300"),
			[]string{"2026-07-04 15:00:00"}, false},
		"the repeated hour, by name": {paris, blockAt(1, "25-Oct-2026 02:50:00") + blockAt(2, "25-Oct-2026 02:10:00") + blockAt(3, "25-Oct-2026 03:10:00"),
			[]string{"2026-10-25 00:50:00", "2026-10-25 01:10:00", "2026-10-25 02:10:00"}, false},
		"the repeated hour, by evidence": {nil, etcdClientAt("2026-10-25T02:40:00.000+0200") + blockAt(1, "25-Oct-2026 02:50:00") +
			blockAt(2, "25-Oct-2026 02:10:00") + etcdClientAt("2026-10-25T02:20:00.000+0100"), []string{"2026-10-25 00:50:00", "2026-10-25 01:10:00"}, false},
		"the repeated hour, by the jump alone": {nil, etcdClientAt("2026-10-25T02:40:00.000+0200") + blockAt(1, "25-Oct-2026 02:50:00") +
			blockAt(2, "25-Oct-2026 02:10:00") + blockAt(3, "25-Oct-2026 04:10:00"), []string{"2026-10-25 00:50:00", "2026-10-25 01:10:00", "2026-10-25 03:10:00"}, false},
		"a change during a silence": {nil, etcdClientAt("2026-10-31T12:00:00.000-0400") + blockAt(1, "31-Oct-2026 12:01:00") +
			blockAt(2, "02-Nov-2026 12:00:00") + etcdClientAt("2026-11-02T12:01:00.000-0500"), []string{"2026-10-31 16:01:00", "2026-11-02 17:00:00"}, false},
		"a late shipper is no zone": {nil, prefixed("2026-07-04T12:15:30Z ")(blockAt(1, "04-Jul-2026 12:00:00")), []string{"2026-07-04 12:00:00"}, true},
		"the skipped hour, by evidence": {nil, etcdClientAt("2026-03-29T01:40:00.000+0100") + blockAt(1, "29-Mar-2026 01:59:00") +
			blockAt(2, "29-Mar-2026 03:01:00") + etcdClientAt("2026-03-29T03:20:00.000+0200"), []string{"2026-03-29 00:59:00", "2026-03-29 01:01:00"}, false},
		"New Year": {nil, request("1231 23:59:51") + blockAt(1, "01-Jan-2027 00:00:10") + request("0101 00:00:21"),
			[]string{"2026-12-31 23:59:50", "2027-01-01 00:00:10", "2027-01-01 00:00:20"}, true},
		"no leap day": {nil, request("0228 12:00:01") + request("0301 12:00:01") + blockAt(1, "02-Mar-2027 00:00:00"),
			[]string{"2027-02-28 12:00:00", "2027-03-01 12:00:00", "2027-03-02 00:00:00"}, true},
	} {
		spans := spantest.ConvertText(t, converter.Options{Timezone: test.zone}, test.log)
		same(t, name, starts(spans), test.want)
		same(t, name+": UTC is said to be assumed", hasNotice(spans.Summary, "taken as UTC"), test.assumeUTC)
	}
	undated := spantest.ConvertText(t, defaults, request("0101 00:00:21")).Summary
	same(t, "a year is never made up", undated.Traces == 0 && strings.Contains(undated.Skipped[0].Reason, "no year"), true)
}

func TestAStepAcrossAChangeOfClocks(t *testing.T) {
	outline(t, spantest.ConvertText(t, defaults, `Trace[1]: "Get" url:/x (29-Mar-2026 01:59:59.500) (total time: 1000ms):
Trace[1]: ---"About to write a response" 900ms (03:00:00.400)
Trace[1]: [1s] [1s] END
`), "Get 0-1000\n  About to write a response 0-900\n")
}
