package hindspanconnector

import (
	"regexp"
	"strings"
	"time"

	"go.opentelemetry.io/collector/consumer/consumererror"
)

// isFinal reports whether offering the same spans again cannot help. Tempo 2
// limits the rate without the RetryInfo that OTLP asks for, so exporters call its reply permanent.
func isFinal(refusal error) bool {
	return consumererror.IsPermanent(refusal) && !strings.Contains(refusal.Error(), "RATE_LIMITED")
}

// throttle matches the error with which the Collector's exporters pass on a
// server's Retry-After or RetryInfo. Its type is not exported, so only the text has the delay.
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

// isTooLarge reports whether the server refused a message for its size. The Collector's exporters
// pass that on only as text: gRPC's own words, or HTTP's status 413.
func isTooLarge(refusal error) bool {
	text := refusal.Error()
	return strings.Contains(text, "larger than max") || strings.Contains(text, "too large") || strings.Contains(text, "Status Code 413")
}
