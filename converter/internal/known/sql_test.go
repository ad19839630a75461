package known

import (
	"testing"

	"github.com/hindspan/hindspan/converter/internal/record"
)

func TestWhatAStatementIsFor(t *testing.T) {
	for statement, want := range map[string]record.SQL{
		"INSERT INTO kine(name) VALUES(?) : [[/registry/pods/a/b 1]]": {Verb: "INSERT", Key: "/registry/pods/a/b", Purpose: record.SQLWrite},
		"SELECT id FROM kine WHERE name = '/registry/pods/a/b'":       {Verb: "SELECT", Key: "/registry/pods/a/b", Purpose: record.SQLRead},
		"SELECT MAX(id) WHERE name LIKE '/registry/pods/%' GROUP BY name": {
			Verb: "SELECT", Key: "/registry/pods/", RangeEnd: "/registry/pods0", Purpose: record.SQLRead,
		},
		"SELECT COUNT(id) FROM kine GROUP BY name": {Verb: "SELECT"},
		"SELECT id FROM kine WHERE id > 7":         {Verb: "SELECT"},
		"DELETE FROM kine WHERE id < 7":            {Verb: "DELETE"},
	} {
		if got := describe(statement, ""); *got != want {
			t.Errorf("%q gives %+v, want %+v", statement, *got, want)
		}
	}
}
