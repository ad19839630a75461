//go:build unix

// Command bench times bin/hindspan beside DuckDB, jq and grep, on input that it makes from testdata.
//
// Times on a shared machine vary, so the programs that are compared run in turn, and the result is a ratio of
// medians.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// earlier is the path of another build to compare with, or empty.
var earlier string

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	large := flag.Bool("large", false, "also run at 2 GB")
	flag.StringVar(&earlier, "earlier", "", "also run this earlier build of hindspan")
	flag.Parse()
	root := filepath.Join("bin", "bench")
	check(errors.Join(os.RemoveAll(root), os.MkdirAll(root, 0o755)))
	defer func() { check(os.RemoveAll(root)) }()
	fmt.Printf("%d cores; the median of %d runs wherever times are compared, one run for the rest\n", runtime.NumCPU(), rounds)

	dense := grow(filepath.Join(root, "dense"), 200e6, 0)
	denseRun := raceDense(dense)
	raceSparse(grow(filepath.Join(root, "sparse"), 500e6, 50).asOnANode())
	raceAudit(filepath.Join(root, "audit.log"))
	raceHistory(filepath.Join(root, "history.om"))
	measureManyNames(filepath.Join(root, "names.log"), *large)

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // hindspan reports a broken connection
		w.Header().Set("Content-Type", "application/x-protobuf")
	}))
	defer server.Close()
	shapes("200 MB", dense, server.URL)
	if *large {
		huge := grow(filepath.Join(root, "huge"), 2e9, 0)
		hugeRun := toProto(huge.folder).once()
		row("2 GB: convert --format proto", hugeRun, fmt.Sprintf("%.1f times as long as 200 MB", hugeRun.seconds/denseRun.seconds))
		row("2 GB: report", hindspan("report", huge.folder).once(), "")
		row("2 GB: report --format html", hindspan("report", "--format", "html", huge.folder).once(), "")
		shapes("2 GB", huge, server.URL)
	}
	row("50,000 requests in flight", toProto(storm(filepath.Join(root, "storm"))).once(), "half of them on one key")
	measureStrains(filepath.Join(root, "strain"))
}

func beside(r run, size float64, name string, rivalRate float64) string {
	return fmt.Sprintf("%.0f MB/s, %.2f times %s's rate", r.rate(size), r.rate(size)/rivalRate, name)
}

func times(r run, name string, other run) string {
	return fmt.Sprintf("%.2f times as long as %s", r.seconds/other.seconds, name)
}

// raceEarlier runs one command in this build and in the earlier one.
func raceEarlier(name string, c command) {
	if earlier != "" {
		runs := race(c, tool(append([]string{earlier}, c.words[1:]...)...))
		row(name, runs[0], times(runs[0], "the earlier build", runs[1]))
	}
}

// raceDense returns the run that wrote protobuf.
func raceDense(in input) run {
	runs := race(tool("jq", "-c", "select(.steps)|{msg,start,duration,steps}", in.etcd), toProto(in.folder), hindspan("convert", in.folder),
		toProto("--explain", in.folder), hindspan("report", in.folder), hindspan("report", "--format", "html", in.folder), toProto("--follow", in.etcd, in.api))
	jq, proto, jsonl := runs[0], runs[1], runs[2]
	rival("dense: jq, etcd's log only", jq, in.etcdSize)
	row("dense: convert --format proto", proto, beside(proto, in.size, "jq", jq.rate(in.etcdSize)))
	row("dense: convert --format jsonl", jsonl, beside(jsonl, in.size, "jq", jq.rate(in.etcdSize)))
	for n, name := range []string{"convert --explain", "report", "report --format html", "convert --follow"} {
		row("dense: "+name, runs[3+n], times(runs[3+n], "convert --format proto", proto))
	}
	raceEarlier("dense: convert --format proto", toProto(in.folder))
	raceEarlier("dense: convert --format jsonl", hindspan("convert", in.folder))
	return proto
}

func raceSparse(in input) {
	search := func(program string) command {
		return tool(program, "-c", "-F", "-e", "Trace[", "-e", "trace[", in.etcd, in.api)
	}
	commands := []command{search("grep"), toProto(in.folder)}
	_, err := exec.LookPath("rg")
	hasRipgrep := err == nil
	if hasRipgrep {
		commands = append(commands, search("rg"))
	}
	runs := race(commands...)
	rival("sparse: grep", runs[0], in.size)
	if hasRipgrep {
		rival("sparse: ripgrep, the limit", runs[2], in.size)
	}
	row("sparse: convert --format proto", runs[1], beside(runs[1], in.size, "grep", runs[0].rate(in.size)))
	raceEarlier("sparse: convert --format proto", toProto(in.folder))
}

// shapes measures the other commands and the other ways for input to come.
func shapes(size string, in input, endpoint string) {
	row(size+": export", hindspan("export", "--endpoint", endpoint, in.folder).once(), "to a server that discards")
	piped := toProto()
	piped.stdin = in.gzipped()
	row(size+": gzip on standard input", piped.once(), "")
	row(size+": 5,000 files", toProto(in.split(5000)).once(), "")
}
