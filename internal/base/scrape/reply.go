package scrape

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"

	"github.com/prometheus/common/model"
)

// Reply is an answer of the query API. Result is not set for an error.
type Reply struct {
	Status string `json:"status"`
	Data   struct {
		Result []Result `json:"result"`
	} `json:"data"`
	Error    string   `json:"error"`
	Warnings []string `json:"warnings"`
	// IsPartial is how a cluster of VictoriaMetrics says that a node did not answer.
	IsPartial bool `json:"isPartial"`
}

// Result is one series. An instant query gives it one value, and any other many.
type Result struct {
	Metric model.Metric       `json:"metric"`
	Values []model.SamplePair `json:"values"`
	Value  *model.SamplePair  `json:"value"`
}

var replyOpening = regexp.MustCompile(`^\s*\{\s*"(status"\s*:\s*"(success|error)"|data"\s*:)`)

// IsReply looks at the start of a file. Loki answers in the same form, with streams. Sorted keys put the type of the result last.
func IsReply(head []byte) bool {
	has := func(text string) bool { return bytes.Contains(head, []byte(text)) }
	return replyOpening.Match(head) && (has(`"errorType"`) || has(`"metric"`) || has(`"resultType"`) && (has(`"matrix"`) || has(`"vector"`)))
}

// EachReply visits replies that follow one another.
func EachReply(text io.Reader, visit func(*Reply)) error {
	for decoder := json.NewDecoder(text); ; {
		var reply Reply
		if err := decoder.Decode(&reply); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		visit(&reply)
	}
}

// Failure returns a reply that says why an answer is missing. It stands in its place, so that a bundle remembers the gap.
func Failure(reason string) []byte {
	quoted, _ := json.Marshal(reason) // any string can be marshalled
	return []byte(`{"status":"error","errorType":"hindspan","error":` + string(quoted) + "}\n")
}
