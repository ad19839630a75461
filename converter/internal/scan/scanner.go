package scan

import (
	"github.com/hindspan/hindspan/converter/internal/gather"
	"github.com/hindspan/hindspan/converter/internal/inventory"
	"github.com/hindspan/hindspan/converter/internal/record"
)

// Scanner holds what the streams of one run share. Only Lex is safe for concurrent use.
type Scanner struct {
	Inventory *inventory.Builder
	Problems  record.Problems
	// Halves holds the blocks that rotation may have split between two streams.
	Halves gather.Halves
	// Lines counts lines read.
	Lines int64
	// WantsSignals turns on the reading of what only the diagnosis needs. It must not change once lexing has begun.
	WantsSignals bool
}
