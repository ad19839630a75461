package known

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

var (
	// oldForm is how kine logged up to 0.15. The statement follows, and up to 0.10 its arguments.
	oldForm = regexp.MustCompile(`^Slow SQL \(started: ([^)]*)\) \(total time: ([^)]*)\):\s*`)
	// Keys are the only values that begin with a slash. Stored values are bytes, which kine prints as numbers or leaves out.
	quotedKey   = regexp.MustCompile(`'(/[^']*)'`)
	argumentKey = regexp.MustCompile(` : \[+(/[^\s\]]*)`)
	rangeEnd    = regexp.MustCompile(`\bname < '(/[^']*)'`)
)

// readSlowSQL reads "Slow SQL". The statement itself is never kept, since it may hold a stored value.
func readSlowSQL(l *logline.Line, p *record.Parsed) {
	started, took, name := field(l, "started"), field(l, "duration"), field(l, "name")
	statement := strings.TrimPrefix(l.Message, "Slow SQL: ")
	if old := oldForm.FindStringSubmatch(l.Message); old != nil {
		started, took, statement = old[1], old[2], l.Message[len(old[0]):]
	}
	start, _ := stamp.ISO(started)
	duration, ok := parseDuration(took)
	if !ok || duration < 0 || start.Form == stamp.None {
		p.Flaw = record.CutRecord
		return
	}
	sql := describe(statement, name)
	id := record.Hash(record.KindSQL).Int(start.Nanos).Int(duration).Text(sql.Key)
	p.Time = start
	p.Time.Nanos += duration
	p.Record = &record.Record{Kind: record.KindSQL, ID: uint64(id), Start: start.Nanos, Duration: duration, Coarse: start.Coarse, SQL: sql}
}

// field finds a field of logrus. In text they follow the statement, which is full of equals signs itself.
func field(l *logline.Line, key string) string {
	if l.Members != nil {
		return l.Member(key)
	}
	at := strings.LastIndex(l.Message, " duration=") // the first of them, since they are sorted
	if at < 0 {
		return ""
	}
	pairs, _ := (&logline.Line{Message: l.Message[at:]}).Pairs()
	return record.Value(pairs, key)
}

// parseDuration also takes the nanoseconds that JSON has.
func parseDuration(text string) (int64, bool) {
	if _, err := strconv.ParseUint(text, 10, 63); err == nil {
		text += "ns"
	}
	return stamp.Duration(text)
}

func describe(statement, name string) *record.SQL {
	sql := &record.SQL{Name: name, Verb: verbOf(statement), Key: firstGroup(quotedKey, statement), RangeEnd: firstGroup(rangeEnd, statement)}
	if sql.Key == "" {
		sql.Key = firstGroup(argumentKey, statement)
	}
	if prefix, isPattern := strings.CutSuffix(sql.Key, "/%"); isPattern { // LIKE
		sql.Key, sql.RangeEnd = prefix+"/", prefix+"0"
	}
	// Only a lookup by key has to pick the latest row of each.
	picksLatest := strings.Contains(statement, "GROUP BY") || strings.Contains(statement, "DISTINCT ON") || strings.Contains(statement, "name = '/")
	switch {
	case sql.Verb == "INSERT":
		sql.Purpose = record.SQLWrite
	case sql.Verb == "SELECT" && picksLatest && !strings.Contains(statement, "COUNT("):
		sql.Purpose = record.SQLRead
	}
	return sql
}

func verbOf(statement string) string {
	for _, verb := range []string{"INSERT", "DELETE", "UPDATE"} {
		if strings.HasPrefix(statement, verb) {
			return verb
		}
	}
	return "SELECT" // perhaps after a WITH
}

func firstGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
