package converter

import (
	"encoding/json"
	"fmt"
	"io"
	"path"

	"github.com/hindspan/hindspan/converter/internal/input"
	"github.com/hindspan/hindspan/internal/base/bundle"
)

// readBundleContents tells of the logs that collect could not fetch, since their absence could pass for health.
func (r *reading) readBundleContents(file input.File, text io.Reader) error {
	const longest = 16 << 20
	r.tally.addOther(file.Path, ContentBundleList)
	var contents bundle.Contents
	if err := json.NewDecoder(io.LimitReader(text, longest)).Decode(&contents); err != nil {
		return input.ReadError{Err: fmt.Errorf("the bundle's list of contents is damaged (%w); copy the bundle again", err)}
	}
	for _, piece := range contents.Pieces {
		name := path.Join(path.Dir(file.Given), path.Clean("/"+piece.File))
		switch {
		case !piece.Vital:
		case piece.State != bundle.Whole:
			r.tally.note(NoticeNotCollected, name, "collect could not fetch all of this; "+bundle.ContentsFile+" in the bundle says why")
		case piece.Bytes == 0:
			r.tally.note(NoticeEmptyLog, name, "this log came empty, so it shows nothing either way; collect again with a longer --since")
		}
	}
	return nil
}
