package redact

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"sync"
)

// shortDigits is enough for the few members and clients that a report names; longDigits keeps millions of objects apart.
const shortDigits, longDigits = 4, 12

// standIns makes up names. The digits depend only on the real name and the key,
// so a node has the same ones as an object, in a key and as a host.
type standIns struct {
	key [32]byte

	mu sync.Mutex
	// owners maps short digits to the long ones of the first name that had them. It cannot outgrow 16^shortDigits.
	owners map[string]string
}

// of returns the stand-in for a name, which begins with a noun that says what it stands for.
func (s *standIns) of(noun, name string) string {
	if name == "" {
		return ""
	}
	long := hex.EncodeToString(s.sum([]byte(name)))[:longDigits]
	return noun + "-" + s.shorten(long)
}

// sum is a hash that nobody without the key can repeat.
func (s *standIns) sum(text []byte) []byte {
	mac := hmac.New(sha256.New, s.key[:])
	mac.Write(text)
	return mac.Sum(nil)
}

// shorten never gives two names the same digits.
func (s *standIns) shorten(long string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	short := long[:shortDigits]
	if s.owners[short] == "" {
		s.owners[short] = long
	}
	if s.owners[short] == long {
		return short
	}
	return long
}
