package etcdlog

import (
	"iter"
	"strconv"
	"strings"
	"unicode"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/record"
)

// Describe reads the call out of a trace, warning or stats record.
func Describe(r *record.Record) record.Call {
	c := record.UnknownCall
	switch e := r.Etcd; r.Kind {
	case record.KindEtcdTrace:
		readTrace(&c, e)
	case record.KindEtcdWarning:
		switch strings.TrimSpace(e.Prefix) {
		case "read-only range":
			c.Operation, c.ReadOnly = "range", true
		case "read-only txn":
			c.Operation, c.ReadOnly = "transaction", true
		}
		readRequest(&c, e.Request)
		readResponse(&c, e.Response)
		c.Failed = e.Error != ""
	default:
		c.Operation = operationOf(e.Method)
		c.ReadOnly = c.Operation == "range"
		readRequest(&c, e.Request)
		c.Size = e.ResponseSize
		// The record has no error field, but only a failure leaves no response.
		alwaysAnswers := c.Operation == "range" || c.Operation == "transaction"
		c.Failed = alwaysAnswers && e.ResponseSize == 0 && !r.Incomplete
	}
	if c.Operation == "" {
		c.Operation = "apply"
	}
	return c
}

func operationOf(method string) string {
	name := method[strings.LastIndexByte(method, '/')+1:]
	if name == "Txn" {
		return "transaction"
	}
	var snake strings.Builder
	for i, c := range name {
		if unicode.IsUpper(c) && i > 0 {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(c))
	}
	return snake.String()
}

func readTrace(c *record.Call, e *record.Etcd) {
	c.Operation, c.ReadOnly = e.Operation, e.Operation == "range"
	for key, value := range Fields(e.Detail) {
		switch key {
		case "range_begin", "key":
			c.Key = value
		case "range_end":
			c.RangeEnd = value
		case "read_only":
			c.ReadOnly = value == "true"
		case "response_count":
			c.Count = number(value)
		case "response_revision":
			c.Revision = number(value)
		case "number_of_response":
			c.RanPut = c.Revision >= 0 // a put adds the revision before this field
		}
	}
	c.Failed = c.Operation == "range" && c.Key != "" && c.Revision < 0
	for _, step := range e.Steps {
		for key, value := range Fields(step.Fields) {
			if c.Key == "" && key == "key" {
				c.Key = value
			}
		}
	}
}

func readRequest(c *record.Call, text string) {
	hasFallback, compares := false, false
	for name, value := range tokens(text) {
		switch name {
		case "header", "username", "auth_revision":
		case "ID":
			if c.RequestID == 0 {
				c.RequestID, _ = strconv.ParseUint(value, 10, 64)
			}
		case "key":
			if c.Key == "" {
				c.Key = value
			}
		case "range_end":
			if c.RangeEnd == "" && !compares {
				c.RangeEnd = value
			}
		case "limit":
			c.Limit = number(value)
		case "value_size":
			c.ValueSize = number(value)
		case "mod_revision":
			compares, c.Creates = true, value == "0"
		case "request_put":
			c.Puts = true
		case "request_delete_range":
			c.Deletes = true
		case "request_range":
			hasFallback = true
		case "txn":
			c.Operation = "transaction"
		case "compaction":
			c.Operation = "compact"
		default:
			if c.Operation == "" && value == "" {
				c.Operation = name
			}
		}
	}
	if c.Operation == "range" && c.Limit < 0 && c.Key != "" {
		c.Limit = 0
	}
	updates := compares && !c.Creates
	c.Stripped = updates && !hasFallback && strings.Contains(text, "failure:<>")
}

func readResponse(c *record.Call, text string) {
	for name, value := range tokens(text) {
		switch name {
		case "range_response_count":
			c.Count = number(value)
		case "size":
			c.Size = number(value)
		}
	}
}

func number(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return -1
	}
	return n
}

// tokens yields the name:value pairs of etcd's protobuf-like text, which is
// partly hand-built and so fits no real parser. A name that opens a bracket has
// the value "". A string that was cut is left out, since half a key is a wrong key.
func tokens(text string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for rest := text; ; {
			colon := strings.IndexByte(rest, ':')
			if colon < 0 || colon+1 == len(rest) {
				return
			}
			start := colon
			for start > 0 && rest[start-1] >= 'A' && rest[start-1] <= 'z' {
				start--
			}
			name, value, end := rest[start:colon], "", colon+1
			switch rest[end] {
			case '"':
				end = jsonscan.StringEnd(rest, end)
				if end < 0 {
					return
				}
				value = jsonscan.Unescape(rest[colon+2 : end-1])
			case '<', '{':
			default:
				for end < len(rest) && !endsToken(rest[end]) {
					end++
				}
				value = rest[colon+1 : end]
			}
			if !yield(name, value) {
				return
			}
			rest = rest[end:]
		}
	}
}

func endsToken(c byte) bool { return c == ' ' || c == '>' || c == '}' }
