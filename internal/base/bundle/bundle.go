// Package bundle describes the list of contents that collect puts in a bundle, and that the converter reads.
//
// The list says what could not be fetched. So a report on the bundle can tell a missing log from a quiet one, long
// after collect's own messages are gone.
package bundle

import (
	"regexp"
	"time"
)

// ContentsFile is the list's name in a bundle.
const ContentsFile = "collected.json"

// Contents says what was asked of a cluster, and what came. Fields may be added, but none may change.
type Contents struct {
	// Format is 1. It comes first, since the file is recognised by it.
	Format int       `json:"hindspan_bundle"`
	Time   time.Time `json:"time"`
	Pieces []Piece   `json:"pieces"`
	// Advice says how to get what kubectl cannot.
	Advice []string `json:"advice"`
}

// Piece is the result of one command.
type Piece struct {
	About   string `json:"about"`
	Command string `json:"command"`
	// File is where the piece is in the bundle, or would have been.
	File  string `json:"file"`
	Bytes int64  `json:"bytes"`
	State State  `json:"state"`
	// Problem says why the piece is not whole.
	Problem string `json:"problem,omitempty"`
	// Vital is set if a report may not give an all-clear without all of the piece.
	Vital bool `json:"vital"`
}

// State is how much of a piece came.
type State string

// The states.
const (
	Whole   State = "whole"
	Cut     State = "cut"
	Missing State = "missing"
)

var opensContents = regexp.MustCompile(`^\s*\{\s*"hindspan_bundle":`)

// IsContents reports whether a file that begins with head is a list of contents.
func IsContents(head []byte) bool { return opensContents.Match(head) }
