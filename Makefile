# `make help` lists the targets. `make build` and `make test` need only Go.

export CGO_ENABLED := 0

# Programs that only the heavier targets need; .ci/run installs them here.
TOOLS ?= $(CURDIR)/.tools
ASSETS := $(TOOLS)/assets

KUBERNETES = $(shell go list -m -f '{{.Version}}' k8s.io/kubernetes)
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS = -s -w -X main.release=$(VERSION)
PLATFORMS ?= linux_amd64 linux_arm64 darwin_amd64 darwin_arm64 windows_amd64 windows_arm64
TRIMPATH ?= -trimpath
HOST = $(shell go env GOOS)_$(shell go env GOARCH)

.PHONY: help build example test test-checks test-sweeps test-programs test-releases test-race lint typecheck generate fuzz bench \
	dist test-dist apiserver kubernetes workspace clean FORCE

help: ## list the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 18

build: bin/preadmit ## build bin/preadmit

bin/preadmit: FORCE
	go build -ldflags '$(LDFLAGS)' -o $@ ./cmd/preadmit

example: bin/preadmit ## check examples/ and run its tests
	bin/preadmit lint --no-tests examples
	bin/preadmit test examples

# Most test binaries hold Kubernetes. They link in half the time without debug information, and `make lint` vets them.
GOTEST = go test -vet=off -ldflags '-s -w'
# In reverse, so that a run ends with `analysis`, whose tests keep every core busy.
TESTED = $(shell go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' ./... | sort -r)

# The compiler and the linker spend a fifth of their time on garbage unless they may use more memory.
test test-checks: export GOGC := 400

# The server's tests mostly wait for its timers. So more of them run at once than there are cores, and two cores take three jobs.
JOBS = $(if $(filter 2,$(shell getconf _NPROCESSORS_ONLN)),-p 3)

test: ## run the quick tests, which need only Go
	@$(GOTEST) -short -parallel 8 $(JOBS) $(TESTED)

test-checks: ## run only those of the diagnostics, while you work on a check
	@$(GOTEST) -short ./analysis/internal/check

test-sweeps: ## run them all: also the long seeded ones, the manual's commands and the public corpus
	@$(GOTEST) -timeout 30m $(TESTED)

test-programs: $(ASSETS)/kube-apiserver ## run the tests that need helm, kustomize, pre-commit, actionlint, lcov, etcd and kube-apiserver
	PATH="$$PATH:$(TOOLS)/bin" KUBEBUILDER_ASSETS="$(ASSETS)" $(GOTEST) -tags programs -run WithPrograms -timeout 30m \
		$(sort $(dir $(shell grep -rlx --include='*_test.go' '//go:build programs' .)))

# conda-forge has no later ones. RELEASES may also name any other folder with the two programs, such as $(ASSETS).
RELEASES ?= $(addprefix $(TOOLS)/releases/,1.30.3 1.31.4 1.32.3 1.33.4 1.34.3)

test-releases: $(addsuffix /kube-apiserver,$(RELEASES)) ## compare lint and cost with kube-apiserver 1.30 to 1.34; needs micromamba
	RELEASES="$(RELEASES)" $(GOTEST) -tags programs -run TestEachRelease -count 1 -v -timeout 60m ./analysis/internal/apiserver

$(TOOLS)/releases/%/kube-apiserver:
	micromamba create --yes --quiet --prefix $(@D) --channel conda-forge --no-deps kubernetes-server=$* etcd=3.4.16
	ln -s bin/etcd bin/kube-apiserver $(@D)

# This compiles Kubernetes again. Its generated types and clients take the most time, and share no state, so they go unwatched.
UNWATCHED = k8s.io/api/... k8s.io/client-go/... k8s.io/kubernetes/pkg/apis/...
RACEFLAGS = -race -gcflags=all=-dwarf=false $(foreach packages,$(UNWATCHED),-gcflags='$(packages)=-dwarf=false -l -race=false')

test-race: ## run the server's tests under the race detector
	CGO_ENABLED=1 $(GOTEST) $(RACEFLAGS) -timeout 40m ./lsp/...

lint: ## gofmt, and golangci-lint with go vet
	@unformatted=$$(gofmt -l analysis cmd internal lsp); test -z "$$unformatted" || { echo "run gofmt on: $$unformatted"; exit 1; }
	PATH="$(TOOLS)/bin:$$PATH" golangci-lint run

typecheck: ## check that the code compiles for macOS and Windows too
	go run ./internal/typecheck darwin_arm64 windows_amd64

generate: ## make the tables that come from Kubernetes again
	go generate ./...

FUZZTIME ?= 10m
fuzz: ## run each fuzz target for FUZZTIME
	grep -r --include='*_test.go' -oE '^func Fuzz\w+' . | while IFS=': ' read -r file _ target; do \
		go test "$$(dirname "$$file")" -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) || exit; \
	done

bench: bin/preadmit ## measure speed and memory; docs/performance.md says how to add the peers
	go run ./internal/bench -preadmit bin/preadmit $(BENCHFLAGS)

dist: ## build archives and checksums for PLATFORMS into dist/release
	sed -e 's/^    targets:.*/    targets: [$(shell echo $(PLATFORMS) | tr ' ' ,)]/' -e 's/\[-trimpath\]/[$(TRIMPATH)]/' .goreleaser.yaml | \
		PATH="$$PATH:$(TOOLS)/bin" VERSION=$(VERSION) goreleaser release --snapshot --clean --config -

# With -trimpath all of Kubernetes would be compiled once more.
test-dist: ## install from a clone and from an archive, and run the examples with each
	$(MAKE) dist PLATFORMS=$(HOST) TRIMPATH=
	scripts/test-install dist/release

dist/bin/%: FORCE
	GOOS=$(word 1,$(subst _, ,$(*D))) GOARCH=$(word 2,$(subst _, ,$(*D))) go build -trimpath -ldflags '$(LDFLAGS)' -o $@ ./cmd/preadmit

apiserver: $(ASSETS)/kube-apiserver ## build kube-apiserver for `preadmit test --apiserver`, beside a link to etcd

$(ASSETS)/kube-apiserver: FORCE
	mkdir -p $(ASSETS)
	etcd=$$(PATH="$(TOOLS)/bin:$$PATH"; command -v etcd) || { echo "etcd is not on PATH: install it first"; exit 1; }; ln -sf "$$etcd" $(ASSETS)/etcd
	go build -o $@ -ldflags '-s -w $(addprefix -X k8s.io/component-base/version.,gitVersion=$(KUBERNETES) gitMajor=1 gitMinor=$(word 2,$(subst ., ,$(KUBERNETES))))' k8s.io/kubernetes/cmd/kube-apiserver

kubernetes: ## require Kubernetes TO=v1.N.P (default: the present one) with all its staging modules, then tidy
	scripts/pin-kubernetes $(or $(TO),$(KUBERNETES))

workspace: ## write the go.work that gopls and `go list -m all` need
	scripts/pin-kubernetes --workspace $(KUBERNETES)

clean: ## remove what was built
	rm -rf bin dist

include editors/editors.mk
