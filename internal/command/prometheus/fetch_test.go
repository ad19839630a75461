package prometheus

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hindspan/hindspan/internal/base/period"
)

const (
	oneMember = `{"status":"success","data":[{"job":"etcd","instance":"10.0.0.1:2381"}]}`
	noSeries  = `{"status":"success","data":{"resultType":"matrix","result":[]}}`
	token     = "s3cr3t-token"
)

// fetch asks a server whose series are one member's, and returns what was written.
func fetch(t *testing.T, series string, query http.HandlerFunc) (string, error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch isOfEtcd := strings.Contains(r.FormValue("match[]"), "etcd_"); {
		case r.Header.Get("Authorization") != "Bearer "+token || r.FormValue("partial_response") != "false":
			t.Errorf("asked for %s with %v", r.URL, r.Header)
		case r.URL.Path == "/prometheus/api/v1/query":
			query(w, r)
		case isOfEtcd:
			fmt.Fprint(w, series)
		default:
			fmt.Fprint(w, `{"status":"success","data":[]}`)
		}
	}))
	defer server.Close()
	u, _ := ParseURL(server.URL + "/prometheus/")
	header, _ := ParseHeaders([]string{"Authorization: Bearer " + token})
	var out strings.Builder
	err := (&Server{URL: u, Header: header}).Fetch(t.Context(), period.List{{Start: 0, End: int64(5 * time.Hour)}}, &out)
	if strings.Contains(fmt.Sprint(out.String(), err), token) {
		t.Errorf("the token is in %s, or in %v", &out, err)
	}
	return out.String(), err
}

func TestAPeriodIsSplitUntilTheServerTakesIt(t *testing.T) {
	covered := 0
	_, err := fetch(t, oneMember, func(w http.ResponseWriter, r *http.Request) {
		query := r.FormValue("query")
		seconds, _ := strconv.Atoi(regexp.MustCompile(`\[(\d+)s\]$`).FindStringSubmatch(query)[1])
		if seconds > 2000 {
			http.Error(w, `{"status":"error","error":"query processing would load too many samples"}`, http.StatusUnprocessableEntity)
			return
		}
		if strings.Contains(query, `|up"`) && strings.Contains(query, `instance=~"10\\.0\\.0\\.1:2381"`) {
			covered += seconds - 1
		}
		fmt.Fprint(w, noSeries)
	})
	if err != nil || covered != 5*3600 {
		t.Errorf("%d s were fetched: %v", covered, err)
	}
}

func TestWhatWentWrongIsWrittenDown(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed to another host") }))
	defer elsewhere.Close()
	says := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", elsewhere.URL)
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	}
	for want, query := range map[string]http.HandlerFunc{
		"may be partial: store":           says(http.StatusOK, `{"status":"success","data":{},"warnings":["store refused `+token+`"]}`),
		"with --prometheus-header":        says(http.StatusUnauthorized, `{"error":"bad `+token+`"}`),
		"302 Found":                       says(http.StatusFound, ""),
		"is not that of Prometheus":       says(http.StatusOK, "<html>Sign in"),
		"refused even a minute of it":     says(http.StatusServiceUnavailable, `{"error":"query timed out"}`),
		"Prometheus could not be reached": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		if out, _ := fetch(t, oneMember, query); !strings.Contains(out, want) || !strings.Contains(out, `"status":"error"`) {
			t.Errorf("want %q in %.400s", want, out)
		}
	}
}

func TestNothingIsFetchedFromSeveralClusters(t *testing.T) {
	const two = `{"status":"success","data":[{"instance":"a:1","k8s_cluster":"east"},{"instance":"a:1","k8s_cluster":"west"}]}`
	_, err := fetch(t, two, func(http.ResponseWriter, *http.Request) { t.Error("samples were asked for") })
	if err == nil || !strings.Contains(err.Error(), "--prometheus-label k8s_cluster=VALUE") {
		t.Errorf("got %v", err)
	}
}
