package converter

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/hindspan/hindspan/converter/internal/input"
)

// argument is a path with the name of its cluster.
type argument struct{ path, cluster string }

// arrange puts paths in an order that does not depend on the caller's, and names their clusters.
func arrange(paths []string, options Options) []argument {
	paths = slices.Clone(paths)
	slices.SortFunc(paths, func(a, b string) int { return cmp.Or(cmp.Compare(input.Name(a), input.Name(b)), cmp.Compare(a, b)) })
	var arguments []argument
	uses := map[string]int{}
	for _, path := range slices.Compact(paths) {
		cluster := options.Cluster
		if options.Separate {
			if cluster != "" {
				cluster += "/"
			}
			cluster += input.Name(path)
			uses[cluster]++
			if uses[cluster] > 1 {
				cluster += "#" + strconv.Itoa(uses[cluster])
			}
		}
		arguments = append(arguments, argument{path, cluster})
	}
	return arguments
}

// totalSize returns the bytes under all paths, or -1 if one is a pipe.
func totalSize(arguments []argument) (total int64) {
	for _, a := range arguments {
		size := input.Size(a.path)
		if size < 0 {
			return -1
		}
		total += size
	}
	return total
}

func pathsOf(arguments []argument) (paths []string) {
	for _, a := range arguments {
		paths = append(paths, a.path)
	}
	return paths
}
