package delivery

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

func TestWhatIsReportedAsSavedReadsBack(t *testing.T) {
	stored := spantest.Read(t, spantest.Path("testdata", "stored", "spans-v1.jsonl"))
	for name, test := range map[string]struct{ before, savedIn string }{
		"an empty file":  {"", "left.jsonl"},
		"half a line":    {stored[:1000], "left-2.jsonl"},
		"another format": {spantest.Read(t, spantest.Path("testdata", "stored", "spans-v1.pb")), "left-2.jsonl"},
		"a log":          {"I0604 10:00:00.000000 1 server.go:1] hello\n", "left-2.jsonl"},
	} {
		t.Run(name, func(t *testing.T) {
			file := undeliveredFile{wanted: filepath.Join(spantest.Folder(t, "left.jsonl", test.before), "left.jsonl")}
			defer file.close() //nolint:errcheck // each save has been synced
			for _, message := range spantest.Convert(t, converter.Options{}, spantest.Recording("k1.23-etcd3.4-zap")).Messages {
				if err := file.save(message); err != nil {
					t.Fatal(err)
				}
			}
			readBack := spantest.Convert(t, converter.Options{}, file.name).Summary.Spans
			if filepath.Base(file.name) != test.savedIn || readBack != file.saved || readBack == 0 {
				t.Errorf("saved %d spans in %s, and %d read back", file.saved, file.name, readBack)
			}
			if after, _ := os.ReadFile(file.wanted); !strings.HasPrefix(string(after), test.before) {
				t.Error("the earlier content changed")
			}
		})
	}
}
