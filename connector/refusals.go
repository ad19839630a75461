package hindspanconnector

import (
	"regexp"
	"strings"
	"time"

	"go.opentelemetry.io/collector/consumer/consumererror"
)

// The Collector's exporters pass on a server's reasons only as text.

// isCurable matches what OTLP calls permanent, although it says nothing against the spans: a wrong address, bad
// credentials, a broken proxy, and Tempo 2's rate limit, which lacks the RetryInfo that OTLP asks for.
var isCurable = regexp.MustCompile(`code = (Unimplemented|NotFound|Unauthenticated|PermissionDenied)|Status Code (40[1345]|5\d\d)|unexpected HTTP status code|RATE_LIMITED`)

// isFinal reports whether offering the same spans again cannot help.
func isFinal(refusal error) bool {
	return consumererror.IsPermanent(refusal) && (!isCurable.MatchString(refusal.Error()) || isTooLarge(refusal))
}

// throttle matches a server's Retry-After or RetryInfo.
var throttle = regexp.MustCompile(`Throttle \(([^)]+)\)`)

// requestedDelay returns how long the server asked to be left alone, or 0.
func requestedDelay(refusal error) time.Duration {
	match := throttle.FindStringSubmatch(refusal.Error())
	if match == nil {
		return 0
	}
	delay, _ := time.ParseDuration(match[1]) // 0 if it is not one
	return max(delay, 0)
}

// isTooLarge reports whether the server refused a message for its size, in gRPC's own words or with HTTP's status 413.
func isTooLarge(refusal error) bool {
	text := refusal.Error()
	return strings.Contains(text, "larger than max") || strings.Contains(text, "too large") || strings.Contains(text, "Status Code 413")
}
