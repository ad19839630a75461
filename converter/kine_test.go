package converter_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

func TestKineInEachForm(t *testing.T) {
	const (
		insert = "INSERT INTO kine(name, created, deleted, value) values(?, ?, ?, ?)"
		filled = "INSERT INTO kine(name, created, deleted, value) values('/registry/pods/shop/web', 0, 0, 'hunter2')"
		old    = "Slow SQL (started: 2026-06-04 10:00:00.002 +0000 UTC m=+85170.2) (total time: 1.996s): " + insert
		logrus = `time="2026-06-04T10:00:02Z" level=info msg=`
	)
	for name, test := range map[string]struct{ line, evidence string }{
		"with arguments": {logrus + quoted(old+" : [[/registry/pods/shop/web 0 0 [104 117 110]]]"), semconv.JoinKeyAndTime},
		"without":        {logrus + quoted(old), semconv.JoinTime},
		"k3s":            {"Jun 04 10:00:02 pi k3s[9]: " + logrus + quoted(old), semconv.JoinTime},
		"MicroK8s":       {"Jun 04 10:00:02 pi microk8s.daemon-k8s-dqlite[9]: " + logrus + quoted(old), semconv.JoinTime},
		"k0s":            {`time="2026-06-04 10:00:02" level=info msg=` + quoted(logrus+quoted(old)) + " component=kine stream=stderr", semconv.JoinTime},
		"fields": {logrus + quoted("Slow SQL: "+filled) + ` duration=1.996s name=InsertLastInsertID started="2026-06-04T10:00:00.002Z"`,
			semconv.JoinKeyAndTime},
		"JSON": {`{"duration":1996000000,"level":"info","msg":` + quoted("Slow SQL: "+filled) + `,"started":"2026-06-04T10:00:00.002Z","time":"2026-06-04T10:00:02Z"}`,
			semconv.JoinKeyAndTime},
	} {
		t.Run(name, func(t *testing.T) {
			var api logtest.Log
			api.Handler(logtest.Request{Name: "Update", URL: podURL, End: 2},
				logtest.Nested("GuaranteedUpdate etcd3", "key:/pods/shop/web", 0.001, 2), " "+logtest.Step("Txn call completed", "", 0.001, 1.999)+"]")
			spans := spantest.ConvertFiles(t, defaults, "api.log", api.String(), "node.log", test.line+"\n")
			statement := spans.One(t, map[string]string{semconv.JoinKeyAndTime: "INSERT pods", semconv.JoinTime: "INSERT"}[test.evidence])
			same(t, "statement", fmt.Sprint(statement.Service, " ", statement.Duration()/ms), attr.Kine+" 1996")
			same(t, "joined by", statement.Str(semconv.JoinEvidence), test.evidence)
			same(t, "parent", statement.Parent.Name(), "Txn call completed")

			encoded := string(encode(t, spans))
			same(t, "a stored value was copied", strings.Contains(encoded, "hunter2") || strings.Contains(encoded, "104 117"), false)
		})
	}
}
