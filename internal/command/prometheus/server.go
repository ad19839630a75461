// Package prometheus fetches the history of a control plane from a server that has Prometheus' query API.
//
// It asks for raw samples, with range selectors and no functions, and hands on the replies as they came. So a file, a
// server and a bundle all go through one reader, and no backend's own idea of rate() or of a step can change a result.
package prometheus

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/hindspan/hindspan/internal/base/scrape"
	"github.com/hindspan/hindspan/internal/base/secrets"
)

const (
	// patience is a little more than Prometheus' own limit for a query, so that its error comes first.
	patience = 130 * time.Second
	// longestReply bounds what is held at once. A longer one is asked for again in halves.
	longestReply = 48 << 20
)

// Server is a Prometheus, or a Thanos, Mimir or VictoriaMetrics.
type Server struct {
	// URL is what comes before /api/v1. A user and a password in it are sent as basic authentication.
	URL      *url.URL
	Header   http.Header
	Selector scrape.Selector
	// Progress is told how many seconds of the history have come. It may be nil.
	Progress func(done, total int64)
}

// ParseURL reads the value of --prometheus. Its errors never quote it, since it may hold a password.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, errors.New("--prometheus takes a URL such as http://localhost:9090")
	}
	u.Path, u.RawPath = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/"), "/api/v1"), ""
	return u, nil
}

// ParseHeaders reads the values of --prometheus-header.
func ParseHeaders(pairs []string) (http.Header, error) {
	header := http.Header{}
	for _, pair := range pairs {
		at := strings.IndexAny(pair, "=:")
		if at < 0 || !httpguts.ValidHeaderFieldName(pair[:at]) || !httpguts.ValidHeaderFieldValue(pair[at+1:]) {
			return nil, errors.New("--prometheus-header takes NAME=VALUE, such as X-Scope-OrgID=team")
		}
		header.Add(pair[:at], strings.TrimSpace(pair[at+1:]))
	}
	return header, nil
}

// answer is a reply whose data has not been looked at.
type answer struct {
	Status    string          `json:"status"`
	Data      json.RawMessage `json:"data"`
	Error     string          `json:"error"`
	Warnings  []string        `json:"warnings"`
	IsPartial bool            `json:"isPartial"`
}

// errTooMuch is a refusal that a shorter period may cure.
var errTooMuch = errors.New("the server refused even a minute of it")

// client follows no redirect to another host, since Go would send most headers along.
var client = &http.Client{
	Timeout: patience,
	CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if next.URL.Host != earlier[0].URL.Host || next.URL.Scheme != earlier[0].URL.Scheme || len(earlier) > 3 {
			return http.ErrUseLastResponse
		}
		return nil
	},
}

func (s *Server) get(ctx context.Context, endpoint string, query url.Values) (*answer, error) {
	// Thanos would give what it can and thin out old data, and VictoriaMetrics would do the first and use a cache. Prometheus ignores these.
	const asItIs = "&partial_response=false&max_source_resolution=0s&deny_partial_response=1&nocache=1"
	u := s.URL.JoinPath("api/v1", endpoint)
	u.RawQuery = strings.TrimPrefix(u.RawQuery+"&"+query.Encode()+asItIs, "&")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, errors.New("the URL is not valid")
	}
	if s.Header != nil {
		request.Header = s.Header.Clone()
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("Prometheus could not be reached (%s)", s.hide(reasonOf(err))) //nolint:staticcheck // a name
	}
	defer response.Body.Close()
	body := &io.LimitedReader{R: response.Body, N: longestReply}
	var a answer
	err = json.NewDecoder(body).Decode(&a)
	said := strings.TrimSuffix(fmt.Sprintf("the server answered %d %s: %s", response.StatusCode, http.StatusText(response.StatusCode), s.hide(a.Error)), ": ")
	switch code := response.StatusCode; {
	case body.N == 0, a.Error != "" && (code == http.StatusUnprocessableEntity || code == http.StatusServiceUnavailable), code == http.StatusRequestEntityTooLarge:
		return nil, fmt.Errorf("%w (%s)", errTooMuch, said)
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return nil, errors.New(said + "; give a token or a tenant with --prometheus-header")
	case code != http.StatusOK:
		return nil, errors.New(said + "; --prometheus takes the URL that comes before /api/v1")
	case err != nil || a.Status != "success":
		return nil, errors.New("the answer was cut, or is not that of Prometheus' query API")
	}
	return &a, nil
}

// reasonOf leaves out the URL, which may hold a token.
func reasonOf(err error) string {
	if failed := new(net.OpError); errors.As(err, &failed) {
		return failed.Err.Error()
	}
	return cmp.Or(errors.Unwrap(err), err).Error()
}

// hide takes the credentials out of a server's words, since some servers repeat what they were sent.
func (s *Server) hide(text string) string {
	hidden := secrets.InURL(s.URL)
	for _, values := range s.Header {
		for _, value := range values {
			_, token, _ := strings.Cut(value, " ")
			hidden = append(hidden, value, token)
		}
	}
	for _, secret := range hidden {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, secrets.Hidden)
		}
	}
	return secrets.Quote(text)
}
