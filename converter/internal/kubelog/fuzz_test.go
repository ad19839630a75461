package kubelog

import (
	"strings"
	"testing"
)

func FuzzBlock(f *testing.F) {
	f.Add("\"Create\" accept:a, b,audit-id:1,url:/x,user-agent:y,verb:POST (04-Mar-2024 10:00:01.000) (total time: 900ms):\n" +
		"[\"Create etcd3\" key:/a 890ms (10:00:01.010)\n ---\"Txn call failed\" err:a] 690ms (10:00:01.700)]\n[900.1ms] [900.1ms] END")
	f.Add("\"List\" url:/x (started: 2020-03-04 10:00:01.0001 +0000 UTC m=+91.07) (total time: 699.9ms):\n[699.8ms] [249.6ms] Writing http response done count:12")
	f.Fuzz(func(t *testing.T, text string) {
		var block Block
		for line := range strings.SplitSeq(text, "\n") {
			parsed, _ := ParseLine("Trace[1]: " + line)
			Fields(parsed.Fields, nil)
			if parsed.Kind == Header {
				block.Header = parsed
			} else {
				block.Body = append(block.Body, parsed)
			}
		}
		r, _ := block.Record()
		for i := 0; r != nil && i < len(r.Block.Items); i++ {
			if item := r.Block.Items[i]; item.At < -rounding || item.At > r.Duration+rounding || item.Depth > i {
				t.Fatalf("%+v is outside a block of %d ns", item, r.Duration)
			}
		}
	})
}
