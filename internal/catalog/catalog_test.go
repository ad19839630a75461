package catalog

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/evidence"
)

// declared returns the first group of each match in some source files.
func declared(t *testing.T, files, pattern string) (found []string) {
	names, _ := filepath.Glob(files)
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
			found = append(found, match[1])
		}
	}
	return found
}

func TestEveryKindOfSignalHasAWholeRow(t *testing.T) {
	kinds := append(declared(t, "../../evidence/*.go", `\w +Kind = "(.*)"`), declared(t, "signals.go", `\w +evidence.Kind = "(.*)"`)...)
	if len(kinds) != len(Signals) {
		t.Errorf("%d kinds, and %d rows", len(kinds), len(Signals))
	}
	for _, kind := range kinds {
		row := Signals[evidence.Kind(kind)]
		lacksWords := row.Role == Damage && (row.Words == "" || row.Effect == "")
		if row.Role == 0 || row.Role != Background && row.Lingers == 0 || lacksWords {
			t.Errorf("the row of %s is %+v", kind, row)
		}
	}
}

func TestEveryCauseHasARowAndAPublicID(t *testing.T) {
	ids, public := declared(t, "causes.go", `\w +Cause = "(.*)"`), declared(t, "../../diagnosis/causes.go", `= Cause\(catalog\.(\w+)\)`)
	if len(ids) != len(Causes) || len(public) != len(Causes) {
		t.Errorf("%d ids, %d public ones and %d rows", len(ids), len(public), len(Causes))
	}
	for _, id := range ids {
		if row := Cause(id).Row(); row.Title == "" || strings.HasSuffix(row.Title, ".") {
			t.Errorf("the row of %s is %+v", id, row)
		}
		if len(declared(t, "../../docs/causes.md", `\n### (`+id+`)\n`)) != 1 {
			t.Errorf("docs/causes.md has no heading for %s, which the report points to", id)
		}
	}
}
