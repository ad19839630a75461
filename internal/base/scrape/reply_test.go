package scrape

import "testing"

func TestAReplyIsKnownInAnyOrderOfKeys(t *testing.T) {
	for head, want := range map[string]bool{
		`{"status":"success","data":{"resultType":"matrix","result":[]}}`:              true,
		`{"data": {"result": [{"metric": {"__name__": "up"}, "values": [[1, "1"], `:    true,
		`{"status":"error","errorType":"timeout"}`:                                     true,
		`{"status":"success","data":{"resultType":"streams","result":[{"stream":{}}]}`: false,
	} {
		if got := IsReply([]byte(head)); got != want {
			t.Errorf("%s is a reply: %t", head, got)
		}
	}
}
