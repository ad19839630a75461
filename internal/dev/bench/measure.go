//go:build unix

package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

const rounds = 5

// run is one measurement: the median wall time, and the peak memory.
type run struct {
	seconds   float64
	mebibytes int64
}

type command struct {
	words []string
	stdin string
}

func tool(words ...string) command { return command{words: words} }

func hindspan(words ...string) command {
	return command{words: append(append([]string{"bin/hindspan"}, words...), "--quiet")}
}

func toProto(paths ...string) command {
	return hindspan(append([]string{"convert", "--format", "proto"}, paths...)...)
}

func (c command) once() run {
	process := exec.Command(c.words[0], c.words[1:]...)
	var complaints bytes.Buffer
	process.Stderr = &complaints
	if c.words[0] == "grep" || c.words[0] == "rg" {
		process.Stdout = io.Discard // a pipe, since a search stops at the first match when writing to /dev/null
	}
	if c.stdin != "" {
		file, err := os.Open(c.stdin)
		check(err)
		defer file.Close()
		process.Stdin = io.MultiReader(file) // a pipe, not the file itself
	}
	start := time.Now()
	if err := process.Run(); err != nil {
		log.Fatalf("%s: %v\n%s", c.words, err, &complaints)
	}
	peak := process.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
	if runtime.GOOS == "darwin" {
		peak >>= 10 // bytes there, kibibytes elsewhere
	}
	return run{time.Since(start).Seconds(), peak}
}

// race runs the commands in turn, several times, so that a busy machine slows them alike.
func race(commands ...command) []run {
	results := make([]run, len(commands))
	times := make([][]float64, len(commands))
	for range rounds {
		for i, c := range commands {
			r := c.once()
			times[i], results[i].mebibytes = append(times[i], r.seconds), max(results[i].mebibytes, r.mebibytes)
		}
	}
	for i := range results {
		slices.Sort(times[i])
		results[i].seconds = times[i][rounds/2]
	}
	return results
}

func row(name string, r run, remark string) {
	fmt.Printf("%-40s %6.2f s %5d MiB  %s\n", name, r.seconds, r.mebibytes, remark)
}

// rival prints the row of another tool. Its memory is left out, since a child's peak is never below this program's.
func rival(name string, r run, size float64) {
	fmt.Printf("%-40s %6.2f s %9s  %.0f MB/s\n", name, r.seconds, "", r.rate(size))
}

// rate is in MB a second.
func (r run) rate(size float64) float64 { return size / r.seconds / 1e6 }
