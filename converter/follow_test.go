package converter_test

import (
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/tap"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// backlog returns the logs of requests that each wait for one etcd call, a second apart.
func backlog(requests int) (api, etcd logtest.Log) {
	etcd.Serial = 10 * requests
	for n := range requests {
		at, name := float64(n), fmt.Sprint("web-", n)
		api.Get(name, at, at+0.7)
		etcd.Range("/registry/configmaps/shop/"+name, "", at+0.01, at+0.69)
	}
	return api, etcd
}

func TestFollowJoinsABacklogThatIsLargerThanWhatItMayHold(t *testing.T) {
	const requests = 12000
	api, etcd := backlog(requests)
	folder := spantest.Folder(t, "api.log", api.String(), "etcd.log", etcd.String())
	options := converter.Options{Timezone: time.UTC, MaxHeld: requests * 2 / 3, JoinWait: time.Hour}
	s, err := converter.Follow(t.Context(), []string{folder + "/api.log", folder + "/etcd.log"}, options, new(spantest.Spans).Consume)
	check(t, err)
	same(t, "joined", s.EtcdJoined, requests)
	same(t, "overloaded", hasNotice(s, "more records were waiting"), false)
}

func TestALiveLogWhoseClockIsBehindDoesNotHoldUpABacklog(t *testing.T) {
	const requests = 6000
	api, _ := backlog(requests)
	source, pipe := io.Pipe()
	defer pipe.Close()
	go func() {
		for n := 0; ; n++ {
			var line logtest.Log
			line.Zap(float64(n)/1000-3600, "routine")
			if _, err := io.WriteString(pipe, line.String()); err != nil {
				return
			}
			time.Sleep(time.Millisecond)
		}
	}()
	stop := make(chan struct{})
	options := converter.Options{Stdin: source, Stop: stop, JoinWait: time.Hour, Tap: &tap.Tap[converter.Snapshot]{Ended: func(string) { close(stop) }}}
	s, err := converter.Follow(t.Context(), []string{"-", spantest.Folder(t, "api.log", api.String()) + "/api.log"}, options, new(spantest.Spans).Consume)
	check(t, err)
	same(t, "traces", s.Traces, requests)
}
