package exporter

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/hindspan/hindspan/internal/base/secrets"
)

const (
	protobufType = "application/x-protobuf"
	jsonType     = "application/json"
	longestReply = 4 << 20
	// longestStrayReply is the most that a proxy says in place of an OTLP reply, such as "OK".
	longestStrayReply = 1 << 10
)

type httpTransport struct {
	target *target
	client http.Client
}

func newHTTPTransport(t *target) *httpTransport {
	return &httpTransport{t, http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: t.tls.Clone(), ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute},
		// A redirect would take the headers to another host, or turn the POST into a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (h *httpTransport) close() error {
	h.client.CloseIdleConnections()
	return nil
}

func (h *httpTransport) newRequest(ctx context.Context, spans ptraceotlp.ExportRequest) (*http.Request, error) {
	marshal, contentType := spans.MarshalProto, protobufType
	if h.target.Protocol == protocolJSON {
		marshal, contentType = spans.MarshalJSON, jsonType
	}
	body, err := marshal()
	if err != nil {
		return nil, err
	}
	header := h.target.Headers.Clone()
	header.Set("Content-Type", contentType)
	if header.Get("User-Agent") == "" {
		header.Set("User-Agent", userAgent())
	}
	if h.target.Compression == "gzip" {
		var compressed bytes.Buffer
		w := gzip.NewWriter(&compressed)
		_, _ = w.Write(body) // Close reports the error
		if err := w.Close(); err != nil {
			return nil, err
		}
		body = compressed.Bytes()
		header.Set("Content-Encoding", "gzip")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.target.url.String(), bytes.NewReader(body))
	if err == nil {
		request.Header, request.Host = header, header.Get("Host")
	}
	return request, err
}

func (h *httpTransport) send(ctx context.Context, spans ptraceotlp.ExportRequest) reply {
	request, err := h.newRequest(ctx, spans)
	if err != nil {
		return reply{verdict: failed, reason: err.Error()}
	}
	response, err := h.client.Do(request)
	if err != nil {
		return reply{verdict: retry, connection: err}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, longestReply))
	contentType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	switch {
	case strings.HasPrefix(contentType, "application/grpc"):
		return reply{verdict: hopeless, reason: h.target.speaksGRPC()}
	case response.StatusCode/100 != 2:
		return h.refusal(response, errorText(contentType, body))
	case err != nil:
		return reply{verdict: retry, connection: err}
	}
	return h.acceptance(contentType, body)
}

// acceptance reads a 2xx reply. OTLP says that the spans have then arrived, whatever the body.
// But a web UI answers 200 to anything, so a page or a long text means that they have not.
func (h *httpTransport) acceptance(contentType string, body []byte) reply {
	if answer, ok := parseAnswer(contentType, body); ok {
		return success(answer)
	}
	isPage := len(body) > 0 && (contentType == "text/html" || strings.HasPrefix(http.DetectContentType(body), "text/html"))
	isJSON := json.Valid(body)
	if isPage || len(body) > longestStrayReply && !isJSON {
		return reply{verdict: hopeless, reason: fmt.Sprintf("%s answered with a page, not with an OTLP reply, so nothing was delivered; %s",
			h.target.address(), h.target.portHint(isPage))}
	}
	return reply{verdict: accepted, reason: "its reply is no OTLP reply, as a proxy's may not be; check that the spans arrived"}
}

func parseAnswer(contentType string, body []byte) (ptraceotlp.ExportResponse, bool) {
	answer := ptraceotlp.NewExportResponse()
	switch contentType {
	case protobufType, "application/protobuf":
		return answer, answer.UnmarshalProto(body) == nil
	case jsonType:
		return answer, len(body) == 0 || isJSONAnswer(body) && answer.UnmarshalJSON(body) == nil
	}
	return answer, false
}

// isJSONAnswer tells OTLP's reply, which may have fields that we do not know, from an object that has only such fields.
func isJSONAnswer(body []byte) bool {
	var fields map[string]json.RawMessage
	if json.Unmarshal(body, &fields) != nil {
		return false
	}
	return len(fields) == 0 || fields["partialSuccess"] != nil || fields["partial_success"] != nil
}

// errorText reads the google.rpc.Status that OTLP sends with an error, or any plain text.
func errorText(contentType string, body []byte) string {
	var asProto status.Status
	var asJSON struct{ Message string }
	switch {
	case contentType == protobufType && proto.Unmarshal(body, &asProto) == nil:
		return asProto.GetMessage()
	case contentType == jsonType && json.Unmarshal(body, &asJSON) == nil && asJSON.Message != "":
		return asJSON.Message
	case contentType == "text/html":
		return ""
	}
	return strings.TrimSpace(string(body))
}

func (h *httpTransport) refusal(response *http.Response, text string) reply {
	code := response.StatusCode
	r := reply{verdict: failed, reason: fmt.Sprintf("the server answered %d %s", code, http.StatusText(code))}
	if text != "" {
		r.reason += ": " + text
	}
	advise := func(advice string) reply { return reply{verdict: hopeless, reason: advice + " (" + r.reason + ")"} }
	switch {
	case code == http.StatusTooManyRequests, code == http.StatusBadGateway, code == http.StatusServiceUnavailable, code == http.StatusGatewayTimeout:
		r.verdict, r.delay = retry, retryAfter(response.Header.Get("Retry-After"))
	case code == http.StatusRequestEntityTooLarge, code == http.StatusBadRequest && strings.Contains(text, "body too large"):
		r.verdict = tooLarge
	case code == http.StatusBadRequest && strings.Contains(text, "HTTP request to an HTTPS server"):
		return advise(h.target.expectsTLS())
	case code == http.StatusBadRequest, code == http.StatusUnprocessableEntity:
		r.verdict = invalid
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return advise(credentialsAdvice)
	case code/100 == 3:
		r.reason = fmt.Sprintf("the server answered %d %s", code, http.StatusText(code)) // the body repeats the target in full
		return advise(fmt.Sprintf("%s redirects to %s, and redirects are not followed; give that address if it is the OTLP receiver's",
			secrets.ShowURL(h.target.url), redirectTarget(response)))
	case code == http.StatusNotFound, code == http.StatusMethodNotAllowed, code == http.StatusUnsupportedMediaType:
		return advise(fmt.Sprintf("there is no OTLP receiver at %s; %s", secrets.ShowURL(h.target.url), h.target.portHint(false)))
	}
	return r
}

// redirectTarget leaves out the query, in which a login page gets tokens. Secrets of ours in the path are scrubbed later.
func redirectTarget(response *http.Response) string {
	target, err := response.Location()
	if err != nil {
		return "an address that it does not give"
	}
	return target.Scheme + "://" + target.Host + target.EscapedPath()
}

// retryAfter reads a number of seconds or an HTTP date.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}
