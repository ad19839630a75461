// Package release knows which version of hindspan is running.
//
// The version is set by the linker in a release, and else comes from Go's build information.
package release

import (
	"runtime/debug"
	"sync"
)

// Module is the path of hindspan's Go module.
const Module = "github.com/hindspan/hindspan"

// linked is set by the linker in the Makefile's builds.
var linked string

// Version returns hindspan's version, also when it is a library in another program.
func Version() string { return version() }

var version = sync.OnceValue(findVersion)

func findVersion() string {
	if linked != "" {
		return linked
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == Module && module.Version != "" && module.Version != "(devel)" {
				return module.Version
			}
		}
	}
	return "devel"
}
