package tally_test

import (
	"strings"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

func TestWhichUnansweredRequestsHung(t *testing.T) {
	const pod = "/api/v1/namespaces/shop/pods/web"
	later := func(url string) logtest.Request {
		return logtest.Request{Name: "Get", URL: url, Agent: "app/1", Start: 5, End: 5.01}
	}
	for name, c := range map[string]struct {
		later  logtest.Request
		status int
		logEnd float64
		isHung bool
	}{
		"nothing like it was answered":        {later("/api/v1/nodes/a"), 200, 20, true},
		"a like request was answered":         {later(pod), 200, 20, false},
		"a like request only failed":          {later(pod), 500, 20, true},
		"a stream is no like request":         {later(pod + "/log?follow=true"), 200, 20, true},
		"the log went on past every time-out": {later("/api/v1/nodes/a"), 200, 70, false},
	} {
		var received, rest logtest.Log
		received.Audit(logtest.Request{Name: "Get", URL: pod, Agent: "app/1"}, 0)
		rest.Serial = 10
		rest.Audit(c.later, c.status)
		rest.Audit(logtest.Request{Name: "Get", URL: "/api/v1/nodes/b", Start: c.logEnd, End: c.logEnd}, 200)
		log := strings.NewReplacer("ResponseComplete", "RequestReceived", `"responseStatus":{"code":0},`, "").Replace(received.String()) + rest.String()
		roots := spantest.ConvertText(t, converter.Options{}, log).Roots
		if isHung := len(roots) == 1 && roots[0].Bool(semconv.Unfinished); isHung != c.isHung {
			t.Errorf("%s: hung is %t", name, isHung)
		}
	}
}
