// Command dist builds the release archives and their checksums in dist/.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	version := flag.String("version", "devel", "the version to build in")
	flag.Parse()
	if err := errors.Join(os.RemoveAll("dist"), os.Mkdir("dist", 0o755)); err != nil {
		log.Fatal(err)
	}
	var checksums strings.Builder
	for _, platform := range flag.Args() {
		name, archive, err := build(platform, *version)
		if err == nil {
			err = os.WriteFile(filepath.Join("dist", name), archive, 0o644)
		}
		if err != nil {
			log.Fatalf("%s: %v", platform, err)
		}
		fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	if err := os.WriteFile("dist/checksums.txt", []byte(checksums.String()), 0o644); err != nil {
		log.Fatal(err)
	}
	fmt.Print(checksums.String())
}

func build(platform, version string) (name string, archive []byte, err error) {
	system, architecture, _ := strings.Cut(platform, "/")
	stage, err := os.MkdirTemp("", "hindspan-dist")
	if err != nil {
		return "", nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(stage)) }()
	compile := exec.Command("go", "build", "-trimpath", "-ldflags", "-s -w -X github.com/hindspan/hindspan/internal/base/release.linked="+version, "-o", stage, "./cmd/hindspan")
	compile.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture)
	compile.Stderr = os.Stderr
	readme, err := os.ReadFile("README.md")
	err = errors.Join(err, compile.Run(), os.WriteFile(filepath.Join(stage, "README.md"), readme, 0o644), os.CopyFS(filepath.Join(stage, "docs"), os.DirFS("docs")))
	if err != nil {
		return "", nil, err
	}
	name = fmt.Sprintf("hindspan_%s_%s_%s", version, system, architecture)
	if system == "windows" {
		archive, err = zipped(os.DirFS(stage))
		return name + ".zip", archive, err
	}
	archive, err = tarred(os.DirFS(stage))
	return name + ".tar.gz", archive, err
}

func zipped(files fs.FS) ([]byte, error) {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	err := errors.Join(w.AddFS(files), w.Close())
	return out.Bytes(), err
}

func tarred(files fs.FS) ([]byte, error) {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	w := tar.NewWriter(compressed)
	err := errors.Join(w.AddFS(files), w.Close(), compressed.Close())
	return out.Bytes(), err
}
