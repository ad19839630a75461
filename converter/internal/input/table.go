package input

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/converter/internal/unwrap"
)

// Lines returns text, which begins with head, in a form in which each line can be read by itself. Only a table needs changing.
func Lines(head []byte, text io.Reader) io.Reader {
	separator, isTable := findAuditTable(head)
	if !isTable {
		return text
	}
	return &tableReader{rows: newRows(text, separator), line: 1}
}

func newRows(text io.Reader, separator rune) *csv.Reader {
	rows := csv.NewReader(text)
	rows.Comma, rows.FieldsPerRecord, rows.LazyQuotes, rows.ReuseRecord = separator, -1, true, true
	return rows
}

// findAuditTable looks for the CSV header of a table that has an audit event in each row, and each of its
// fields in a column, as AKS has. A spreadsheet may put a title above it, and use its language's separator.
func findAuditTable(head []byte) (separator rune, found bool) {
	for line := range bytes.Lines(head) {
		if !bytes.Contains(line, []byte("AuditId")) {
			continue
		}
		for _, separator := range ",;\t" {
			if columns, err := newRows(bytes.NewReader(line), separator).Read(); err == nil && isHeader(columns) {
				return separator, true
			}
		}
	}
	return 0, false
}

func isHeader(row []string) bool {
	return slices.Contains(row, "AuditId") && slices.Contains(row, "Stage")
}

// tableReader turns such a table into one JSON object for each row, on the line on which the row began.
type tableReader struct {
	rows    *csv.Reader
	columns []string
	// line is the number of the line that is being written to converted.
	line      int
	converted bytes.Buffer
}

func (t *tableReader) Read(p []byte) (int, error) {
	for t.converted.Len() == 0 {
		row, err := t.rows.Read()
		if err != nil {
			return 0, err
		}
		if t.columns == nil && !isHeader(row) {
			continue // a title
		}
		if isHeader(row) { // which comes again where exports were joined
			t.columns = slices.Clone(row)
			if slices.ContainsFunc(row, func(name string) bool { return strings.HasSuffix(name, "[Local Time]") }) {
				return 0, errors.New("its times are local ones with no zone; show them in UTC in the portal, and export again")
			}
			continue
		}
		line, _ := t.rows.FieldPos(0)
		t.converted.WriteString(strings.Repeat("\n", line-t.line))
		t.line = line
		t.writeRow(row)
	}
	return t.converted.Read(p)
}

func (t *tableReader) writeRow(row []string) {
	t.converted.WriteString("{")
	separator := ""
	for i, value := range row[:min(len(row), len(t.columns))] {
		name := strings.TrimSuffix(t.columns[i], " [UTC]")
		if unwrap.IsBodyKey(name) {
			continue
		}
		if strings.Contains(name, "Time") {
			value = portalTime(value)
		}
		key, _ := json.Marshal(name) // a string always can be
		text, _ := json.Marshal(value)
		t.converted.WriteString(separator + string(key) + ":" + string(text))
		separator = ","
	}
	t.converted.WriteString("}")
}

// portalTime rewrites the American form of the Azure portal's times. Other
// forms with slashes stay unreadable, since they do not show which number is the day.
func portalTime(text string) string {
	t, err := time.Parse("1/2/2006, 3:04:05.999999999 PM", text)
	if err != nil {
		return text
	}
	return t.Format("2006-01-02T15:04:05.000000Z")
}
