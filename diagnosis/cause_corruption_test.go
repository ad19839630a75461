package diagnosis_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/internal/dev/logtest"
)

// differs adds the leader's line about a follower whose hash is not its own.
func (s *scene) differs(follower, hash int) {
	var line logtest.Log
	line.Zap(600+float64(follower)/10, "same compact revision then hashes must match", "follower-peer-id", logtest.MemberID(follower), "follower-hash", "HASH")
	s.etcd.WriteString(strings.NewReplacer(`"info"`, `"warn"`, `"HASH"`, fmt.Sprint(hash)).Replace(line.String()))
}

func TestOnlyAMajorityNamesTheDamagedMember(t *testing.T) {
	comparing := func(hashes ...int) func(*scene) {
		return func(s *scene) {
			s.etcd.StartUp(0, 0, 3)
			for n, hash := range hashes {
				s.differs(n+1, hash)
			}
		}
	}
	check(t, stories{
		"two followers agree against the leader": {comparing(111, 111), "etcd-corruption cp0", []string{"differs from that of the majority"}},
		"all three differ":                       {comparing(111, 222), "etcd-corruption ", []string{"do not show which member"}},
		"one follower differs":                   {comparing(111), "etcd-corruption ", []string{"hashkv"}},
	})
}
