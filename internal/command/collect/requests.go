package collect

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path"
	"regexp"
	"slices"
	"time"

	"github.com/hindspan/hindspan/internal/base/attr"
)

// request is one command, and where its output goes. Each only reads.
type request struct {
	about, file string
	arguments   []string
	kind        requestKind
	vital       bool
	// isOfServer is set for a log of etcd's or an API server's.
	isOfServer bool
	// keep, for an object, returns the part of the reply that goes into the bundle.
	keep func(reply []byte) ([]byte, error)
	// get, for what comes over HTTP, fetches it. port is the local end of the port-forward, if the arguments make one.
	get func(ctx context.Context, port string, out io.Writer) error
	// isGzipped and since are for a node's file, which is unpacked and trimmed here.
	isGzipped bool
	since     time.Time
}

type requestKind int

const (
	// An object is JSON, which is of use only if it is whole. Of the others, whatever came is kept.
	object requestKind = iota
	log
	metrics
	overHTTP
	nodeFile
	// A listing is read, and not kept, as a page of links to a node's files is.
	listing
)

// place is where some of the control plane's pods are.
type place struct{ namespace, selector string }

var (
	// usualPlace is that of kubeadm, and so of kind and minikube, and of RKE2.
	usualPlace      = place{"kube-system", "component in (etcd,kube-apiserver,kube-scheduler,kube-controller-manager)"}
	kOpsPlace       = place{"kube-system", "k8s-app in (etcd-manager-main,etcd-manager-events,kube-apiserver,kube-scheduler,kube-controller-manager)"}
	openShiftPlaces = []place{
		{"openshift-etcd", "app=etcd"},
		{"openshift-kube-apiserver", "app=openshift-kube-apiserver"},
		{"openshift-kube-scheduler", "app=openshift-kube-scheduler"},
		{"openshift-kube-controller-manager", "app=kube-controller-manager"},
	}
)

func podsRequest(p place) request {
	arguments := []string{"get", "pods", "--namespace", p.namespace}
	if p.selector != "" {
		arguments = append(arguments, "--selector", p.selector)
	}
	return request{
		about: "pods in " + p.namespace, file: path.Join("namespaces", p.namespace, "pods.json"), vital: true,
		arguments: append(arguments, "--output", "json"),
		keep: func(reply []byte) ([]byte, error) {
			ours := containersIn(reply, p.namespace)
			return reduce(reply, func(each pod) bool {
				return slices.ContainsFunc(ours, func(c container) bool { return c.pod == each.Metadata.Name })
			})
		},
	}
}

var versionRequest = request{
	about: "version", file: "version.json", arguments: []string{"version", "--output", "json"},
	keep: func(reply []byte) ([]byte, error) { return reply, nil },
}

var nodesRequest = request{
	about: "conditions of the nodes", file: "nodes.json", arguments: []string{"get", "nodes", "--output", "json"},
	keep: func(reply []byte) ([]byte, error) { return reduce(reply, func(node) bool { return true }) },
}

var apiServerMetricsRequest = request{
	about: "metrics of the API server", file: "metrics/kube-apiserver.txt", kind: metrics, arguments: []string{"get", "--raw", "/metrics"},
}

func eventsRequest(namespace string, containers []container) request {
	isOurs := func(e event) bool {
		return slices.ContainsFunc(containers, func(c container) bool { return c.pod == e.InvolvedObject.Name })
	}
	return request{
		about: "events in " + namespace, file: path.Join("namespaces", namespace, "events.json"),
		arguments: []string{"get", "events", "--namespace", namespace, "--field-selector", "involvedObject.kind=Pod", "--output", "json"},
		keep:      func(reply []byte) ([]byte, error) { return reduce(reply, isOurs) },
	}
}

// folder is as in a must-gather, from which the converter takes the pod's name.
func (c container) folder() string {
	return path.Join("namespaces", c.namespace, "pods", c.pod, c.name)
}

func logRequests(c container, since []string) []request {
	folder := c.folder()
	arguments := slices.Concat([]string{"logs", "--namespace", c.namespace, c.pod, "--container", c.name, "--timestamps", "--tail=-1"}, since)
	current := request{about: "log of " + c.title(), file: folder + "/current.log", kind: log, arguments: arguments}
	current.isOfServer = c.isServer()
	current.vital = current.isOfServer
	if !c.hasPrevious {
		return []request{current}
	}
	previous := request{about: "previous log of " + c.title(), file: folder + "/previous.log", kind: log, arguments: slices.Concat(arguments, []string{"--previous"})}
	previous.isOfServer = current.isOfServer
	return []request{current, previous}
}

func etcdMetricsRequest(c container) request {
	return request{
		about: "metrics of " + c.pod, file: "metrics/" + c.pod + ".txt", kind: overHTTP, get: getMetrics,
		arguments: []string{"port-forward", "--namespace", c.namespace, "--address", loopback, "pod/" + c.pod, ":" + c.metricsPort},
	}
}

// requestsFor lists all that follows the search for pods. The most useful comes first, in case the rest never does.
func requestsFor(containers []container, since []string) []request {
	var vitalLogs, otherLogs, etcdMetrics, events []request
	for i, c := range containers {
		if c.isServer() {
			vitalLogs = append(vitalLogs, logRequests(c, since)...)
		} else {
			otherLogs = append(otherLogs, logRequests(c, since)...)
		}
		if c.name == attr.Etcd && c.metricsPort != "" {
			etcdMetrics = append(etcdMetrics, etcdMetricsRequest(c))
		}
		if i == 0 || c.namespace != containers[i-1].namespace {
			events = append(events, eventsRequest(c.namespace, containers))
		}
	}
	return slices.Concat(vitalLogs, []request{apiServerMetricsRequest}, etcdMetrics, otherLogs, events, []request{nodesRequest})
}

const (
	loopback = "127.0.0.1"
	// reasonGrace is how long kubectl gets to say why a forwarded connection broke.
	reasonGrace = time.Second
)

var forwarding = regexp.MustCompile(`^Forwarding from 127\.0\.0\.1:(\d+) `)

// throughPortForward runs a port-forward for as long as it takes to copy a reply from its other end.
func (k *Kubectl) throughPortForward(ctx context.Context, r request, out io.Writer) error {
	forward, stop := context.WithCancel(ctx)
	defer stop()
	printed, printer := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- k.run(forward, r.arguments, printer)
		_ = printer.Close() // a pipe's Close cannot fail
	}()
	port := awaitPort(printed)
	if port == "" {
		return cmp.Or(<-ended, errors.New("the port-forward ended before it was ready"))
	}
	go func() { _, _ = io.Copy(io.Discard, printed) }() // it prints a line for each connection

	err := r.get(ctx, port, out)
	if err == nil {
		stop()
	} else {
		defer time.AfterFunc(reasonGrace, stop).Stop()
	}
	if reason := <-ended; err != nil && reason != nil && !errors.Is(reason, context.Canceled) {
		return reason
	}
	return err
}

// awaitPort returns the local port that kubectl has chosen, or "" if it ends first.
func awaitPort(printed io.Reader) string {
	lines := bufio.NewReader(printed)
	for {
		line, err := lines.ReadString('\n')
		if match := forwarding.FindStringSubmatch(line); match != nil {
			return match[1]
		}
		if err != nil {
			return ""
		}
	}
}

func getMetrics(ctx context.Context, port string, out io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+net.JoinHostPort(loopback, port)+"/metrics", nil)
	if err != nil {
		return err
	}
	// A bare transport uses no proxy and follows no redirect.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return fmt.Errorf("etcd did not answer through the port-forward: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("etcd answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	_, err = io.Copy(out, response.Body)
	return err
}
