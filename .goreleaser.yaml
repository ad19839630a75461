# For "make dist", which sets both versions. It builds a snapshot, and publishes nothing.
version: 2
project_name: hindspan

snapshot:
  version_template: "{{ .Env.PACKAGE_VERSION }}"

builds:
  - main: ./cmd/hindspan
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/hindspan/hindspan/internal/base/release.linked={{ .Env.VERSION }}"]

archives:
  - name_template: "hindspan_{{ .Env.VERSION }}_{{ .Os }}_{{ .Arch }}"
    files: [README.md, docs]
    format_overrides:
      - {goos: windows, formats: [zip]}

nfpms:
  - formats: [deb, rpm]
    file_name_template: "hindspan_{{ .Env.VERSION }}_{{ .Os }}_{{ .Arch }}"
    maintainer: The hindspan project
    description: Turns etcd and kube-apiserver logs into traces, and says what was slow
    contents:
      - {type: symlink, src: /usr/bin/hindspan, dst: /usr/bin/kubectl-hindspan}
      - {type: symlink, src: /usr/bin/hindspan, dst: /usr/bin/kubectl_complete-hindspan}
      - {src: README.md, dst: /usr/share/doc/hindspan/README.md}
      - {src: docs, dst: /usr/share/doc/hindspan/docs}

checksum:
  name_template: checksums.txt

changelog:
  disable: true
