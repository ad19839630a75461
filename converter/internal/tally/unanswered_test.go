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

func received(r logtest.Request, serial int) string {
	log := logtest.Log{Serial: serial}
	log.Audit(r, 0)
	return strings.NewReplacer("ResponseComplete", "RequestReceived", `"responseStatus":{"code":0},`, "").Replace(log.String())
}

func TestOnlyAWriteThatWentThroughShowsThatALikeOneDidNotHang(t *testing.T) {
	patch := logtest.Request{Name: "Patch", URL: "/api/v1/namespaces/shop/pods/web", Agent: "app/1"}
	for status, wantHung := range map[int]int{200: 0, 404: 1, 403: 1} {
		var rest logtest.Log
		later := patch
		later.Start, later.End = 5, 5.01
		rest.Audit(later, status)
		if hung := len(spantest.ConvertText(t, converter.Options{}, received(patch, 10)+rest.String()).Roots); hung != wantHung {
			t.Errorf("after a %d, %d hung", status, hung)
		}
	}
}

func TestAListWhoseClientWentOnToWatchShowsThatSuchAnswersAreLost(t *testing.T) {
	for watchAt, wantHung := range map[float64]int{0.004: 0, 1.5: 2} {
		var rest logtest.Log
		rest.Audit(logtest.Request{Name: "Watch", URL: "/api/v1/pods?watch=true", Agent: "informer/1", Start: watchAt, End: watchAt}, 200)
		rest.Audit(logtest.Request{Name: "Get", URL: "/api/v1/nodes/b", Start: 20, End: 20}, 200)
		watch, last, _ := strings.Cut(rest.String(), "\n")
		log := received(logtest.Request{Name: "List", URL: "/api/v1/pods", Agent: "informer/1"}, 10) + watch + "\n" +
			received(logtest.Request{Name: "List", URL: "/api/v1/pods", Agent: "kubectl/1", Start: 3, End: 3}, 20) + last
		if hung := len(spantest.ConvertText(t, converter.Options{}, log).Roots); hung != wantHung {
			t.Errorf("with a watch after %v s, %d hung", watchAt, hung)
		}
	}
}
