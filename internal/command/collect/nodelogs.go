package collect

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/internal/base/bundle"
)

// The kubelet serves its node's /var/log at /logs/, as a plain file server does: a folder's
// address gives a page of links. That is the only way to the audit log and to the pod logs
// that have been rotated. It has no filter for time, so whole files are fetched and then trimmed.

const (
	servedFolder = "/var/log/"
	// podRotation is in the node's own zone, which may be this far behind UTC. auditRotation is in UTC.
	podRotation, furthestBehind = "20060102-150405", 12 * time.Hour
	auditRotation               = "2006-01-02T15-04-05.000"
)

var (
	safePath = regexp.MustCompile(`^[\w./-]+$`)
	link     = regexp.MustCompile(`<a href="([\w.-]+)">`)
	// lineTime finds the time that a runtime puts before a line, or that of a Docker line or an audit event.
	lineTime = regexp.MustCompile(`(?:^|"time":"|"stageTimestamp":")(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d))`)
)

// rotated is a folder on a node that may hold older files of a log.
type rotated struct {
	about, folder string
	// name matches such a file's name. Its first group is when the file ended, in layout, give or take slack.
	name   *regexp.Regexp
	layout string
	slack  time.Duration
}

// servedAuditLog returns the audit log's path under /var/log, if the kubelet serves it.
func (c container) servedAuditLog() (file string, isServed bool) {
	file, isServed = strings.CutPrefix(c.auditLogOnNode, servedFolder)
	return file, isServed && c.node != "" && safePath.MatchString(file) && !c.isOnTalos()
}

// isOnTalos goes by the audit log's folder, which Talos sets itself. Its kubelet sees only the pods' logs in /var/log.
func (c container) isOnTalos() bool {
	return strings.HasPrefix(c.auditLogOnNode, "/var/log/audit/kube/")
}

func (c container) rotatedLogs() (all []rotated) {
	if file, isServed := c.servedAuditLog(); isServed {
		ending := path.Ext(file)
		stem := strings.TrimSuffix(path.Base(file), ending)
		name := regexp.MustCompile(`^` + regexp.QuoteMeta(stem) + `-([\dT.-]+)` + regexp.QuoteMeta(ending) + `(\.gz)?$`)
		all = append(all, rotated{"audit log", path.Dir(file), name, auditRotation, 0})
	}
	if c.node != "" {
		name := regexp.MustCompile(`^\d+\.log\.([\d-]+)(\.gz)?$`)
		all = append(all, rotated{"log", path.Join("pods", c.podFolder, c.name), name, podRotation, furthestBehind})
	}
	return all
}

func nodeArguments(node, file string) []string {
	return []string{"get", "--raw", "/api/v1/nodes/" + node + "/proxy/logs/" + strings.TrimPrefix(file, "./")}
}

func nodeFileRequest(c container, about, file string, since time.Time) request {
	return request{
		about: about, file: path.Join(c.folder(), "node", strings.TrimSuffix(path.Base(file), ".gz")), kind: nodeFile,
		arguments: nodeArguments(c.node, file), isOfServer: c.isServer(), isGzipped: path.Ext(file) == ".gz", since: since,
	}
}

func listingRequest(c container, r rotated) request {
	return request{about: "list of the rotated " + r.about + "s of " + c.title(), kind: listing, arguments: nodeArguments(c.node, r.folder+"/")}
}

// fetchNodeLogs returns a piece for each file, and for each folder that could not be listed.
func (c *Collector) fetchNodeLogs(ctx context.Context, containers []container) (requests []request, pieces []bundle.Piece) {
	var unlisted []bundle.Piece
	for _, each := range containers {
		if file, isServed := each.servedAuditLog(); isServed {
			requests = append(requests, nodeFileRequest(each, "audit log of "+each.title(), file, c.SinceTime))
		}
		for _, r := range each.rotatedLogs() {
			list := c.Kubectl.fetch(ctx, listingRequest(each, r).behind(c.rawPrefix))
			if list.State != bundle.Whole {
				unlisted = append(unlisted, c.store(list))
			}
			for _, name := range r.namesIn(list.reply, c.SinceTime) {
				requests = append(requests, nodeFileRequest(each, "rotated "+r.about+" "+name+" of "+each.title(), path.Join(r.folder, name), c.SinceTime))
			}
		}
	}
	return requests, append(c.fetchAll(ctx, requests), unlisted...)
}

// namesIn returns the files in a folder's page that may reach past a time, the newest first.
func (r rotated) namesIn(page []byte, since time.Time) (names []string) {
	for _, each := range link.FindAllSubmatch(page, -1) {
		match := r.name.FindStringSubmatch(string(each[1]))
		if match == nil {
			continue
		}
		if ended, err := time.Parse(r.layout, match[1]); err == nil && !ended.Add(r.slack).Before(since) {
			names = append(names, match[0])
		}
	}
	slices.Sort(names)
	// A file that is being compressed is there twice, and only the plain one is whole.
	names = slices.CompactFunc(names, func(a, b string) bool { return strings.TrimSuffix(a, ".gz") == strings.TrimSuffix(b, ".gz") })
	slices.Reverse(names)
	return names
}

// trim copies a log from its first line that is not older than the request's time.
func (r request) trim(to io.Writer, from io.Reader) error {
	if r.isGzipped {
		unpacked, err := gzip.NewReader(from)
		if err != nil {
			return err
		}
		from = unpacked
	}
	lines := bufio.NewReader(from)
	for !r.since.IsZero() {
		line, err := lines.ReadBytes('\n')
		if !isOlder(line, r.since) {
			if _, err := to.Write(line); err != nil {
				return err
			}
			break
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	_, err := lines.WriteTo(to)
	return err
}

// isOlder takes the last time in a line, since the bodies in an audit event come before its own time.
func isOlder(line []byte, than time.Time) bool {
	matches := lineTime.FindAllSubmatch(line, -1)
	if len(matches) == 0 {
		return false
	}
	match := matches[len(matches)-1]
	if hasPrefix := line[0] != '{'; hasPrefix {
		match = matches[0]
	}
	at, err := time.Parse(time.RFC3339Nano, string(match[1]))
	return err == nil && at.Before(than)
}
