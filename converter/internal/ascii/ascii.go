// Package ascii classifies the bytes of a log's syntax.
//
// Logs are scanned byte by byte, so these tests take bytes and not runes, and are small enough to be inlined.
package ascii

import "strings"

// IsDigit reports 0 to 9.
func IsDigit(c byte) bool { return '0' <= c && c <= '9' }

// IsLetter reports a to z, in either case.
func IsLetter(c byte) bool {
	const lowerCaseBit = 0x20
	return 'a' <= c|lowerCaseBit && c|lowerCaseBit <= 'z'
}

// IsHex reports a digit of a number in lower-case hex.
func IsHex(c byte) bool { return IsDigit(c) || 'a' <= c && c <= 'f' }

// IsOneOf reports whether c is in set.
func IsOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

// OpensWith reports whether the first byte of s is in set.
func OpensWith(s, set string) bool { return s != "" && IsOneOf(s[0], set) }
