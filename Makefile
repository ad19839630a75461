# Tools are built once, outside the checkout.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/hindspan
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
COMPOSE ?= docker compose
BUILD := -trimpath -ldflags '-s -w -X github.com/hindspan/hindspan/internal/base/release.linked=$(VERSION)'
# CI sets this to -race, which needs a C compiler and makes the tests several times slower.
RACE ?=
# A program with the race detector otherwise sleeps for a second as it exits, and the tests start hundreds.
export GORACE := atexit_sleep_ms=0
MODULES := . connector e2e
DEMO := testdata/recordings/k1.29-etcd3.5

JAEGER := $(CACHE)/jaeger-v1.75.0
ETCD := $(CACHE)/etcd-v3.6.17
LINTER := $(CACHE)/golangci-lint-v2.15.0/golangci-lint
APIDIFF_VERSION := v0.0.0-20261121134650-e1094eeca1b5
APIDIFF := $(CACHE)/apidiff-$(APIDIFF_VERSION)/apidiff
BUILDER := $(CACHE)/builder-v0.166.0/builder
# These two come from conda-forge, through micromamba. Set them to use programs of your own.
KUBERNETES ?= $(CACHE)/kubernetes-v1.34.3/bin
GORELEASER ?= $(CACHE)/goreleaser-v2.11.2/bin/goreleaser
# A folder with prometheus, promtool and prometheus-node-exporter. By default they are unpacked from Debian's package, which is not installed.
PROMETHEUS ?= $(CACHE)/prometheus-debian/usr/bin
# Any of buildah, podman and docker.
IMAGE_TOOL ?= $(firstword $(shell command -v buildah || command -v podman) docker)
IMAGE ?= hindspan
CA_CERTIFICATES ?= /etc/ssl/certs/ca-certificates.crt

KUBELET ?= $(CACHE)/kubelet-v1.34.3/bin/kubelet
GUEST := $(CACHE)/guest

.PHONY: rules node-test image build demo test golden lint api lock e2e fuzz bench install dist collector up down clean

build:
	CGO_ENABLED=0 go build $(BUILD) -o bin/ ./cmd/hindspan

demo: build
	@bin/hindspan convert --quiet --explain --format tree --min-duration 4s $(DEMO)
	@bin/hindspan report --quiet $(DEMO) -o bin/report.html
	@echo; echo "bin/report.html has the evidence, the timeline, the flame graph and every trace."; echo
	@bin/hindspan report --quiet $(DEMO) | sed '/^$$/,$$d'

test:
	go test -timeout 30m $(RACE) ./...
	cd connector && go test -timeout 30m $(RACE) ./...

# Rewrites testdata/golden. Read the diff: it shows what a change does to every fixture.
golden:
	go test ./diagnosis ./cmd/hindspan -run 'Golden|Outlines' -update

lint: $(LINTER)
	set -e; for module in $(MODULES); do (cd $$module && go mod tidy -diff && go vet ./... && $(LINTER) run ./...); done
	GOOS=windows go vet ./cmd/...

# Fails if an exported Go name that was released is gone or has changed. "make test" holds the rest of what was released.
api: $(APIDIFF)
	@mkdir -p bin
	$(call compare-api,.,hindspan.api)
	$(call compare-api,connector,connector.api)

# apidiff exits 0 whatever it finds, so any output is the failure.
compare-api = cd $(1) && broken=$$($(APIDIFF) -m -incompatible $(CURDIR)/testdata/released/$(2) $$(go list -m) 2>$(CURDIR)/bin/apidiff.log) && \
	{ test -z "$$broken" || { echo "$$broken"; exit 1; }; }

# Run at a release, or after a change of the Go API that is meant: puts this commit's promises in testdata/released.
lock: build $(APIDIFF)
	GOFLAGS=-trimpath $(APIDIFF) -m -w testdata/released/hindspan.api $$(go list -m)
	cd connector && GOFLAGS=-trimpath $(APIDIFF) -m -w ../testdata/released/connector.api $$(go list -m)
	go test ./cmd/hindspan -run WhatWasReleased -release $(CURDIR)/bin/hindspan

# Needs Chromium, Firefox and docker compose, but no Docker engine. E2E='-run NAME' chooses tests.
e2e: build collector $(JAEGER) $(ETCD)/etcd $(KUBERNETES)/kube-apiserver $(PROMETHEUS)/promtool $(PROMETHEUS)/prometheus-node-exporter
	cd e2e && HINDSPAN_JAEGER=$(JAEGER) HINDSPAN_ETCD=$(ETCD) HINDSPAN_KUBERNETES=$(KUBERNETES) HINDSPAN_PROMETHEUS=$(PROMETHEUS) \
		HINDSPAN_COMPOSE='$(COMPOSE)' go test -count=1 -timeout 30m $(E2E) ./...

FUZZTIME ?= 20s
fuzz:
	set -e; for package in $$(go list ./...); do for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
		go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) $$package; done; done

# Needs jq and grep, and uses DuckDB and ripgrep if they are there. BENCH=-large adds the 2 GB runs, and BENCH=-earlier=PATH another build.
bench: build
	go run ./internal/dev/bench $(BENCH)

install:
	CGO_ENABLED=0 go install $(BUILD) ./cmd/hindspan
	@echo "Installed $$(go list -f '{{.Target}}' ./cmd/hindspan)"

# The version of a package must begin with a digit, which a commit's name may not.
PACKAGE_VERSION = $(if $(filter v%,$(VERSION)),$(VERSION:v%=%),0.0.0-$(VERSION))
dist: $(GORELEASER)
	VERSION='$(VERSION)' PACKAGE_VERSION='$(PACKAGE_VERSION)' $(GORELEASER) release --snapshot --clean

collector: $(BUILDER)
	mkdir -p bin
	cd connector && CGO_ENABLED=0 $(BUILDER) --config builder.yaml
	mv bin/collector/hindspan-collector bin/

rules:
	{ echo '# Made from deploy/prometheus/alerts.yaml by "make rules".'; \
	  printf 'apiVersion: monitoring.coreos.com/v1\nkind: PrometheusRule\nmetadata:\n  name: hindspan\nspec:\n'; \
	  sed '1d; s/^./  &/' deploy/prometheus/alerts.yaml; } > deploy/kubernetes/prometheus-operator/rules.yaml

# Runs the image and the manifests on a real kubelet, in a QEMU guest. It needs Debian, qemu-system-x86, buildah, kmod and e2fsprogs.
node-test: build collector $(KUBERNETES)/kube-apiserver $(KUBELET) $(GUEST)/init
	cd e2e && HINDSPAN_KUBERNETES=$(KUBERNETES) HINDSPAN_KUBELET=$(KUBELET) HINDSPAN_GUEST=$(GUEST) \
		go test -count=1 -timeout 40m -run OnARealKubelet -v .

# Run it on Linux, since the image takes the programs as they are built here.
image: build collector
	rm -rf bin/image
	mkdir -p bin/image/empty
	cp -R bin/hindspan bin/hindspan-collector deploy/collector bin/image/
	cp $(CA_CERTIFICATES) bin/image/ca-certificates.crt
	chmod -R a+rX bin/image
	$(IMAGE_TOOL) build --file Dockerfile --tag $(IMAGE) bin/image

up:
	$(COMPOSE) up --detach --wait
	@echo "Now: hindspan export LOGS --jaeger-url http://localhost:16686 --grafana-url http://localhost:3000"

down:
	$(COMPOSE) down --volumes

clean:
	rm -rf bin dist

$(JAEGER):
	cd e2e/jaeger && CGO_ENABLED=0 go build -o $@ github.com/jaegertracing/jaeger/cmd/jaeger

# conda-forge's etcd is too old to have etcdutl, or to check for corruption as today's does.
$(ETCD)/etcd:
	cd e2e/etcd && CGO_ENABLED=0 go build -o $(ETCD)/etcdctl go.etcd.io/etcd/etcdctl/v3
	cd e2e/etcd && CGO_ENABLED=0 go build -o $(ETCD)/etcdutl go.etcd.io/etcd/etcdutl/v3
	cd e2e/etcd && CGO_ENABLED=0 go build -o $@ go.etcd.io/etcd/server/v3

$(LINTER):
	GOBIN=$(@D) CGO_ENABLED=0 go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

$(BUILDER):
	GOBIN=$(@D) CGO_ENABLED=0 go install go.opentelemetry.io/collector/cmd/builder@v0.166.0

$(APIDIFF):
	GOBIN=$(@D) CGO_ENABLED=0 go install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)

$(CACHE)/kubernetes-%/bin/kube-apiserver:
	micromamba create -y -q -p $(CACHE)/kubernetes-$* -c conda-forge kubernetes-client=$(*:v%=%) kubernetes-server=$(*:v%=%) etcd=3.4.16

$(CACHE)/kubelet-%/bin/kubelet:
	micromamba create -y -q -p $(CACHE)/kubelet-$* -c conda-forge kubernetes-node=$(*:v%=%)

$(GUEST)/init: e2e/node/build-guest e2e/node/init
	e2e/node/build-guest $(GUEST)

$(CACHE)/goreleaser-%/bin/goreleaser:
	micromamba create -y -q -p $(CACHE)/goreleaser-$* -c conda-forge goreleaser=$(*:v%=%)

$(CACHE)/prometheus-debian/usr/bin/prometheus-node-exporter:
	mkdir -p $(CACHE)/prometheus-debian
	cd $(CACHE)/prometheus-debian && apt-get download -qq prometheus-node-exporter && dpkg -x prometheus-node-exporter_*.deb .

$(CACHE)/prometheus-debian/usr/bin/promtool:
	mkdir -p $(CACHE)/prometheus-debian
	cd $(CACHE)/prometheus-debian && apt-get download -qq prometheus && dpkg -x prometheus_*.deb .
	cd $(CACHE)/prometheus-debian && { test -x $@ || { apt-get download -qq promtool && dpkg -x promtool_*.deb .; }; }
