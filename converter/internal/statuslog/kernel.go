package statuslog

import (
	"regexp"
	"strings"
	"time"

	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/catalog/failure"
)

// dmesgOpening matches what comes before a message: Talos' facility, level and time, dmesg's time in ISO 8601 or with -T, or the uptime.
var dmesgOpening = regexp.MustCompile(`^(?:(\S+): +)?(?:(?:kern|user) *: *\w+ *: )?` +
	`(?:\[(\d{4}-\d\d-\d\dT[^\]]+)\]:? |(\d{4}-\d\d-\d\dT[\d:]+,\d+[+-][\d:]+) |\[(\w{3} \w{3} [ \d]\d [\d:]{8} \d{4})\] |(?:<\d>)?\[ *\d+\.\d{6}\] )`)

// ReadDmesg takes a line of dmesg's apart. The message is empty for any other line. The time has no form if it is only the uptime.
func ReadDmesg(line string) (node string, at stamp.Time, message string) {
	mayBeOne := strings.HasPrefix(line, "[") || strings.Contains(line, "]: ") || strings.Contains(line[:min(len(line), 24)], ",")
	if !mayBeOne || failure.OfHost(line) == "" && !strings.Contains(line, "Killed process") {
		return "", at, ""
	}
	found := dmesgOpening.FindStringSubmatch(line)
	if found == nil {
		return "", at, ""
	}
	text := found[2] + strings.Replace(found[3], ",", ".", 1)
	if wall, err := time.Parse(time.ANSIC, found[4]); err == nil {
		text = wall.Format(time.DateTime)
	}
	at, _ = stamp.ISO(text)
	return found[1], at, line[len(found[0]):]
}
