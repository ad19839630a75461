package fact

import (
	"net/http"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/codec"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// A busy cluster has millions of requests for each one that is slow, and most are never asked about.
// So a fact keeps them packed, at two bytes each, and they are unpacked only around an incident.

// Sender is what the diagnosis tells requests apart by.
type Sender struct {
	Client, Resource string
	IsWrite          bool
	// IsLoggedOut is set for a 401.
	IsLoggedOut bool
}

// Sent is how many requests of one sender ended in one second.
type Sent struct {
	*Sender
	// Second is the time at which that second begins.
	Second, Count int64
}

func ofTraffic(s *evidence.Signal) Fact {
	f := fromSource(Traffic, s)
	batch := s.Calls
	f.Times = int64(len(batch.Calls))
	c := codec.Writer(make([]byte, 0, 2*len(batch.Calls)+32*len(batch.Requests)))
	senders := len(batch.Requests)
	codec.Int(&c, &senders)
	for i := range batch.Requests {
		r := &batch.Requests[i]
		sender := Sender{r.Client, r.Resource, r.IsWrite() && !kube.IsReview(r.Resource), r.Status == http.StatusUnauthorized}
		sender.code(&c)
	}
	for i := range batch.Calls {
		sender, second := batch.Calls[i].Request, batch.Calls[i].End/Second-f.Start/Second
		codec.Int(&c, &sender)
		codec.Int(&c, &second)
	}
	f.Packed = string(c.Bytes())
	return f
}

func (s *Sender) code(c *codec.Codec) {
	c.Strings(&s.Client, &s.Resource)
	c.Bools(&s.IsWrite, &s.IsLoggedOut)
}

// Unpack returns the requests in a fact of the kind [Traffic].
func (f *Fact) Unpack() (all []Sent) {
	c := codec.Reader(f.Packed)
	var count int
	codec.Int(&c, &count)
	senders, latest := make([]Sender, count), make([]int, count)
	for i := range senders {
		senders[i].code(&c)
		latest[i] = -1
	}
	for range f.Times {
		var sender int
		var second int64
		codec.Int(&c, &sender)
		codec.Int(&c, &second)
		second = (f.Start/Second + second) * Second
		if at := latest[sender]; at < 0 || all[at].Second != second {
			latest[sender], all = len(all), append(all, Sent{Sender: &senders[sender], Second: second})
		}
		all[latest[sender]].Count++
	}
	return all
}
