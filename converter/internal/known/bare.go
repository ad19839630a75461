package known

import (
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
)

// A message is bare when it has lost its own header, as under systemd or inside another program's log.

// distinctiveOpenings holds the openings of the rows that can be recognised with nothing around them.
var distinctiveOpenings = func() (openings []string) {
	for _, r := range table {
		if r.distinctive {
			openings = append(openings, parsePattern(r.text).opening)
		}
	}
	return openings
}()

// IsKines reports whether a message is one of kine's that is known.
func IsKines(message string) bool {
	return slices.ContainsFunc(rows.candidates(kine, message), func(e *entry) bool { return e.mayFit("", message) })
}

// FindBare returns where the first distinctive message in s begins, or -1.
func FindBare(s string) int {
	first := -1
	for _, opening := range distinctiveOpenings {
		if at := strings.Index(s, opening); at >= 0 && (first < 0 || at < first) {
			first = at
		}
	}
	return first
}

// Bare reads a message by the distinctive rows of all programs. The result has no Component if none fits.
func Bare(line *logline.Line) record.Parsed {
	for from, component := range [families]record.Component{etcd: record.EtcdServer, klog: record.Klog, kine: record.Kine} {
		if e, values := rows.find(family(from), line, strings.TrimPrefix(line.Message, `"`)); e != nil && e.distinctive {
			p := record.Parsed{Component: component, Time: line.Time}
			e.apply(fields{line: line, values: values}, &p)
			finish(line, &p)
			return p
		}
	}
	return record.Parsed{}
}
