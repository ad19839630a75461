package formats

import (
	"strings"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/terminal"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

func TestTheTreeFitsAnyScreen(t *testing.T) {
	spans := spantest.Convert(t, converter.Options{}, spantest.Recording("k1.34-etcd3.7-ha"))
	for _, width := range []int{40, 80, 100, 250} {
		var out strings.Builder
		if err := newWaterfall(&out, terminal.Screen{Width: width}).Export(t.Context(), spans.Messages[0]); err != nil {
			t.Fatal(err)
		}
		for line := range strings.SplitSeq(out.String(), "\n") {
			if terminal.Width(line) > width {
				t.Fatalf("at %d columns: %q", width, line)
			}
		}
	}
}
