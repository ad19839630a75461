package detect

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/internal/catalog"
)

// The compiler keeps detectors out of the arbiter and the engine. This keeps each area out of the others.
func TestOnlyExplainUsesWhatADetectorDeclares(t *testing.T) {
	names, _ := filepath.Glob("*.go")
	files, declaredIn := map[string]*ast.File{}, map[string]string{}
	for _, name := range names {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.HasSuffix(name, "_test.go") && name != "detect.go" {
			files[name] = file
		}
		if strings.HasPrefix(name, "cause_") {
			for _, declared := range declaredNames(file) {
				declaredIn[declared] = name
			}
		}
	}
	if len(declaredIn) < len(catalog.Causes) {
		t.Fatalf("found only %d names", len(declaredIn))
	}
	for name, file := range files {
		ast.Inspect(file, func(node ast.Node) bool {
			if used, isName := node.(*ast.Ident); isName && declaredIn[used.Name] != "" && declaredIn[used.Name] != name {
				t.Errorf("%s uses %s of %s; move it to a shared file, or give a local another name", name, used.Name, declaredIn[used.Name])
			}
			return true
		})
	}
}

func declaredNames(file *ast.File) (names []string) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch declaration := node.(type) {
		case *ast.FuncDecl:
			names = append(names, declaration.Name.Name)
			return false
		case *ast.ValueSpec:
			for _, name := range declaration.Names {
				names = append(names, name.Name)
			}
			return false
		}
		return true
	})
	return names
}
