package diagnosis_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// A logger writes one line in its format, at the level "error" or "fatal".
type logger struct {
	program string
	write   func(at time.Time, level, message string) string
}

var loggers = map[string]logger{
	"klog": {"kube-apiserver", func(at time.Time, level, message string) string {
		return strings.ToUpper(level[:1]) + at.Format("0102 15:04:05.000000") + "       1 widget.go:7] " + message
	}},
	"klog's JSON": {"kube-scheduler", func(at time.Time, level, message string) string {
		if level == "fatal" {
			return fmt.Sprintf(`{"ts":%d.5,"caller":"cli/run.go:72","msg":"command failed","err":%q}`, at.UnixMilli(), message)
		}
		return fmt.Sprintf(`{"ts":%d.5,"caller":"app/widget.go:7","msg":"Unhandled Error","err":%q}`, at.UnixMilli(), message)
	}},
	"zap": {"etcd", func(at time.Time, level, message string) string {
		return fmt.Sprintf(`{"level":%q,"ts":%q,"caller":"etcdserver/widget.go:7","msg":%q}`, level, at.Format("2006-01-02T15:04:05.000000Z"), message)
	}},
	"zap's console": {"etcd", func(at time.Time, level, message string) string {
		return at.Format("2006-01-02T15:04:05.000000Z") + "\t" + level + "\tetcdserver/widget.go:7\t" + message
	}},
	"capnslog": {"etcd", func(at time.Time, level, message string) string {
		return at.Format("2006-01-02 15:04:05.000000") + map[string]string{"error": " E", "fatal": " C"}[level] + " | etcdserver: " + message
	}},
	"logrus": {"k3s", func(at time.Time, level, message string) string {
		return fmt.Sprintf(`time=%q level=%s msg=%q`, at.Format(time.RFC3339), level, message)
	}},
	"no header": {"kube-apiserver", func(_ time.Time, level, message string) string {
		return map[string]string{"error": "ERROR: ", "fatal": "Error: "}[level] + message
	}},
}

var wrappers = map[string]func(at time.Time, program, line string) string{
	"none": func(_ time.Time, _, line string) string { return line },
	"CRI":  func(at time.Time, _, line string) string { return at.Format(time.RFC3339Nano) + " stderr F " + line },
	"kubectl": func(at time.Time, program, line string) string {
		return "[pod/" + program + "-cp0/" + program + "] " + at.Format(time.RFC3339Nano) + " " + line
	},
	"journal": func(at time.Time, program, line string) string {
		return at.Format("2006-01-02T15:04:05-0700") + " cp0 " + program + "[7]: " + line
	},
	"Docker": func(at time.Time, _, line string) string {
		text, _ := json.Marshal(line + "\n")
		return fmt.Sprintf(`{"log":%s,"stream":"stderr","time":%q}`, text, at.Format(time.RFC3339Nano))
	},
}

// besideHealth judges one log beside those of a cluster that is well.
func besideHealth(t *testing.T, name, log string) *diagnosis.Report {
	var audit logtest.Log
	for n := range 100 {
		audit.Audit(logtest.Request{Name: "get", URL: "/api/v1/nodes/a", Start: 36 * float64(n), End: 36*float64(n) + 0.01}, 200)
	}
	return judge(t, spantest.ConvertFiles(t, converter.Options{NotAfter: logtest.At(7200)}, "audit.log", audit.String(), name, log))
}

func TestAnInventedErrorIsNeverAnAllClear(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	invent := func() string {
		words := strings.Fields("sprocket gasket flange lantern walrus pebble marmalade trombone")
		random.Shuffle(len(words), func(a, b int) { words[a], words[b] = words[b], words[a] })
		return "the " + words[0] + " will not " + words[1] + " the " + words[2]
	}
	for format, l := range loggers {
		for wrapping, wrap := range wrappers {
			for level, times := range map[string]int{"error": 8, "fatal": 1} {
				if format == "no header" && wrapping == "none" && level == "error" {
					continue // nothing says that these lines came over a minute
				}
				message, log := invent(), ""
				for n := range times {
					at := logtest.At(1000 + 20*float64(n))
					log += wrap(at, l.program, l.write(at, level, message)) + "\n"
				}
				if format == "no header" && wrapping == "none" {
					log = loggers["klog"].write(logtest.At(999), "info", "starting") + "\n" + log
				}
				r := besideHealth(t, l.program+".log", log)
				if r.Verdict.Status == diagnosis.StatusOK || !strings.Contains(r.Verdict.Text, message) {
					t.Errorf("%s in %s, %s: %s", format, wrapping, level, r.Verdict.Text)
				}
			}
		}
	}
}

func TestARareRefusalIsNoTrouble(t *testing.T) {
	const rejected = `{"level":"warn","ts":%q,"caller":"embed/config_logging.go:170","msg":"rejected connection on peer endpoint","remote-addr":"203.0.113.9:4000","error":"tls: first record does not look like a TLS handshake"}`
	lines := map[string]func(at time.Time) string{
		"etcd.log": func(at time.Time) string { return fmt.Sprintf(rejected, at.Format("2006-01-02T15:04:05.000000Z")) },
		"kube-apiserver.log": func(at time.Time) string {
			return "E" + at.Format("0102 15:04:05.000000") + `       1 authentication.go:73] "Unable to authenticate the request" err="[invalid bearer token, service account token has expired]"`
		},
	}
	for name, line := range lines {
		for apart, isOK := range map[float64]bool{60: true, 1: false} {
			log := ""
			for at := 0.0; at < 1800; at += apart {
				log += line(logtest.At(at)) + "\n"
			}
			if v := besideHealth(t, name, log).Verdict; (v.Status == diagnosis.StatusOK) != isOK {
				t.Errorf("%s, every %v s: %s", name, apart, v.Text)
			}
		}
	}
}

func TestAPasteOfADistributionsOwnLinesIsRead(t *testing.T) {
	for _, message := range []string{
		"starting kubernetes: preparing server: no sprocket", "Failed to start rke2: no sprocket", "k0s controller: no sprocket", "kine: no sprocket",
	} {
		log := loggers["logrus"].write(logtest.At(0), "fatal", message) + "\n"
		if v := judge(t, spantest.ConvertFiles(t, converter.Options{}, "paste.txt", log)).Verdict; !v.ActionNeeded || !strings.Contains(v.Text, message) {
			t.Errorf("%s: %s", message, v.Text)
		}
	}
}
