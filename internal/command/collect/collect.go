// Package collect makes a bundle from a live cluster, through the user's own kubectl.
// It expects the cluster to be sick: it asks for little at a time, and keeps whatever comes.
package collect

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/hindspan/hindspan/internal/base/bundle"
	"github.com/hindspan/hindspan/internal/base/safejson"
	"github.com/hindspan/hindspan/internal/command/prometheus"
)

// atOnce is how many commands run together. With two, one dead node does not hold up the rest.
const atOnce = 2

// Collector makes one bundle.
type Collector struct {
	Kubectl Kubectl
	// Since holds kubectl's flag for the start of the logs, if there is one.
	Since []string
	// SinceTime is the same by our own clock, for the files that kubectl cannot trim.
	SinceTime time.Time
	// Namespace and Selector, if either is set, say where the control plane's pods are.
	Namespace, Selector string
	// NodeLogs also fetches the audit log and the rotated logs, through the kubelet.
	NodeLogs bool
	// Progress is told of each piece as it ends. Calls never overlap.
	Progress func(bundle.Piece)

	// prometheus is nil without --prometheus. prometheusForward holds kubectl's arguments if that names a Service.
	prometheus        *prometheus.Server
	prometheusForward []string
	// rawPrefix goes before each path that is given to --raw.
	rawPrefix string

	// mu guards the rest, and the calls of Progress.
	mu       sync.Mutex
	archive  *tar.Writer
	writeErr error
	contents bundle.Contents
}

// Result is what a collection brought.
type Result struct {
	bundle.Contents
	// HasLogs is set if any of etcd's or an API server's log came, or their history. The other logs cannot show what was slow.
	HasLogs bool
}

// IsEmpty reports whether nothing at all came.
func (r *Result) IsEmpty() bool {
	return !slices.ContainsFunc(r.Pieces, func(p bundle.Piece) bool { return p.Bytes > 0 })
}

// LacksVitalPiece reports a bundle on which no report could give an all-clear.
func (r *Result) LacksVitalPiece() bool { return slices.ContainsFunc(r.Pieces, isVitalAndNotWhole) }

func isVitalAndNotWhole(p bundle.Piece) bool { return p.Vital && p.State != bundle.Whole }

// Run writes the bundle as a tar. If the context ends, what has come is still written. The error is only ever out's.
func (c *Collector) Run(ctx context.Context, out io.Writer, now time.Time) (*Result, error) {
	c.archive = tar.NewWriter(out)
	c.contents = bundle.Contents{Format: 1, Time: now.UTC().Truncate(time.Second)}

	var version fetched
	var asking sync.WaitGroup
	asking.Go(func() { version = c.Kubectl.fetch(ctx, versionRequest) })
	asking.Go(func() { c.rawPrefix = c.Kubectl.findRawPrefix(ctx) })
	found := c.findPods(ctx)
	asking.Wait()
	c.contents.Pieces = append(c.contents.Pieces, c.store(version))

	requests := requestsFor(found.containers, c.Since)
	if c.prometheus != nil {
		requests = append(requests, c.historyRequest(now))
	}
	pieces := c.fetchAll(ctx, requests)
	if c.NodeLogs {
		moreRequests, morePieces := c.fetchNodeLogs(ctx, found.containers)
		requests, pieces = append(requests, moreRequests...), append(pieces, morePieces...)
	}
	result := &Result{}
	for i, r := range requests {
		result.HasLogs = result.HasLogs || r.isOfServer && pieces[i].Bytes > 0 && (r.kind != overHTTP || pieces[i].State == bundle.Whole)
	}
	c.contents.Pieces = append(c.contents.Pieces, pieces...)
	c.contents.Advice = c.advise(found, version.reply, c.contents.Pieces)
	if c.prometheus == nil && !found.failed {
		if place := c.findPrometheus(ctx); place != "" {
			c.contents.Advice = append(c.contents.Advice, "This cluster has a Prometheus. --prometheus "+place+" would save its history, which tells a slow disk from a slow network or CPU.")
		}
	}
	result.Contents = c.contents
	return result, c.finish()
}

// search is the outcome of looking for the control plane's pods.
type search struct {
	containers []container
	// failed is set if there may be more than were found.
	failed bool
}

// places returns the layouts to try, in order. Each is all the places of one kind of cluster.
func (c *Collector) places() [][]place {
	if c.Namespace+c.Selector != "" {
		return [][]place{{{cmp.Or(c.Namespace, usualPlace.namespace), c.Selector}}}
	}
	return [][]place{{usualPlace}, {kOpsPlace}, openShiftPlaces}
}

// findPods tries the next layout only if the API server answers, and the last had nothing for us.
func (c *Collector) findPods(ctx context.Context) search {
	var found search
	var lists []fetched
	isAnswer := func(f fetched) bool { return f.State == bundle.Whole || isRefusal(f.Problem) }
	for n, layout := range c.places() {
		var tried []fetched
		for _, p := range layout {
			list, containers := c.listPods(ctx, p)
			tried, found.containers = append(tried, list), append(found.containers, containers...)
		}
		if len(found.containers) > 0 || n == 0 {
			lists = tried
		} else { // on other clusters these places are empty or forbidden, which is no news
			lists = append(lists, slices.DeleteFunc(tried, isAnswer)...)
		}
		if len(found.containers) > 0 || !isAnswer(lists[len(lists)-1]) {
			break
		}
	}
	for _, list := range lists {
		c.contents.Pieces = append(c.contents.Pieces, c.store(list))
		found.failed = found.failed || list.State != bundle.Whole
	}
	return found
}

// CheckPlace fails if the namespace could not be one.
func (c *Collector) CheckPlace() error {
	if c.Namespace != "" && !safeName.MatchString(c.Namespace) {
		return errors.New("--namespace must be the name of a namespace")
	}
	return nil
}

// listPods asks twice if need be, since everything else depends on the answer.
func (c *Collector) listPods(ctx context.Context, p place) (fetched, []container) {
	list := c.Kubectl.fetch(ctx, podsRequest(p))
	if list.State != bundle.Whole && !isRefusal(list.Problem) {
		list = c.Kubectl.fetch(ctx, podsRequest(p))
	}
	return list, containersIn(list.reply, p.namespace)
}

// fetchAll returns a piece for each request, in their order.
func (c *Collector) fetchAll(ctx context.Context, requests []request) []bundle.Piece {
	pieces := make([]bundle.Piece, len(requests))
	slots := make(chan struct{}, atOnce)
	var running sync.WaitGroup
	for i, r := range requests {
		slots <- struct{}{}
		running.Go(func() {
			pieces[i] = c.store(c.Kubectl.fetch(ctx, r.behind(c.rawPrefix)))
			<-slots
		})
	}
	running.Wait()
	return pieces
}

// store puts what came in the bundle.
func (c *Collector) store(f fetched) bundle.Piece {
	c.mu.Lock()
	defer c.mu.Unlock()
	if f.kept != nil {
		defer f.kept.Close()
		c.write(f.File, f.Bytes, f.kept)
	}
	c.Progress(f.Piece)
	return f.Piece
}

func (c *Collector) write(name string, size int64, content io.Reader) {
	if c.writeErr == nil {
		c.writeErr = c.archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: c.contents.Time})
	}
	if c.writeErr == nil {
		_, c.writeErr = io.Copy(c.archive, content)
	}
}

func (c *Collector) finish() error {
	contents, err := safejson.Marshal(c.contents, "  ")
	c.write(bundle.ContentsFile, int64(len(contents)), bytes.NewReader(contents))
	if err = errors.Join(err, c.writeErr); err != nil {
		return err
	}
	return c.archive.Close()
}
