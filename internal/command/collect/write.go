package collect

import (
	"io"
	"strings"

	"github.com/hindspan/hindspan/internal/base/bundle"
	"github.com/hindspan/hindspan/internal/base/safejson"
	"github.com/hindspan/hindspan/internal/base/terminal"
	"github.com/hindspan/hindspan/internal/base/words"
)

// Describe words a piece in a short line.
func Describe(p bundle.Piece) string {
	switch p.State {
	case bundle.Whole:
		return p.About + ": " + words.Bytes(p.Bytes)
	case bundle.Cut:
		return p.About + ": cut after " + words.Bytes(p.Bytes)
	}
	return p.About + ": missing"
}

// WriteText says what is missing and why, and what to do about it.
func (r *Result) WriteText(out io.Writer) error {
	var text strings.Builder
	width := terminal.Of(out).Width
	line := func(lead, content string) { text.WriteString(terminal.Wrap(lead, terminal.Safe(content), width)) }
	var problems []string
	affected := map[string][]string{} // by problem, since a dead API server gives many pieces the same one
	whole := 0
	for _, p := range r.Pieces {
		if p.State == bundle.Whole {
			whole++
			continue
		}
		if affected[p.Problem] == nil {
			problems = append(problems, p.Problem)
		}
		affected[p.Problem] = append(affected[p.Problem], Describe(p))
	}
	line("", "Fetched "+words.Number(whole)+" of "+words.Count(len(r.Pieces), "piece")+" whole.")
	for _, problem := range problems {
		for _, piece := range affected[problem] {
			line("- ", piece)
		}
		line("  Why: ", problem)
	}
	for _, advice := range r.Advice {
		line("Note: ", advice)
	}
	_, err := io.WriteString(out, text.String())
	return err
}

// WriteJSON writes the list that the bundle also holds.
func (r *Result) WriteJSON(out io.Writer) error {
	text, err := safejson.Marshal(r.Contents, "  ")
	if err == nil {
		_, err = out.Write(text)
	}
	return err
}

// Commands lists what Run may run, as a shell would take it, with capitals for what only the cluster can tell.
func (c *Collector) Commands() string {
	var text strings.Builder
	section := func(comment string, requests ...request) {
		text.WriteString("# " + comment + "\n")
		for _, r := range requests {
			text.WriteString(terminal.Safe(c.Kubectl.show(r.arguments)) + "\n")
		}
	}
	section("See whether the server's URL has a path; the second only if it has", serverRequest, rawVersionRequest.behind("/PATH"))
	comment, requests := "Find the control plane", []request{versionRequest}
	for _, layout := range c.places() {
		for _, p := range layout {
			requests = append(requests, podsRequest(p))
		}
		section(comment, requests...)
		comment, requests = "Only if that finds no pod", nil
	}
	sample := container{
		namespace: "NAMESPACE", pod: "POD", name: "CONTAINER", hasPrevious: true, metricsPort: "PORT", node: "NODE", podFolder: "NAMESPACE_POD_UID",
	}
	section("For each pod; the second only if it has restarted", logRequests(sample, c.Since)...)
	section("For each etcd pod, with a GET of /metrics through it", etcdMetricsRequest(sample))
	section("For each namespace that has such pods", eventsRequest(sample.namespace, nil))
	section("Once", apiServerMetricsRequest, nodesRequest)
	if c.prometheusForward != nil {
		section("Once, with queries of Prometheus through it", request{arguments: c.prometheusForward})
	} else if c.prometheus == nil {
		section("To tell you of a Prometheus; the second only if the first finds none", prometheusSearches...)
	}
	if c.NodeLogs {
		folder := sample.rotatedLogs()[0]
		section("For each pod, its folder and then each rotated file",
			listingRequest(sample, folder), nodeFileRequest(sample, "", folder.folder+"/FILE", c.SinceTime))
		section("For each API server with an audit log under /var/log, its folder and then each file",
			listingRequest(sample, rotated{folder: "FOLDER"}), nodeFileRequest(sample, "", "FOLDER/FILE", c.SinceTime))
	}
	return text.String()
}
