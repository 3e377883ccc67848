# Everything is built as the images' programs are, so that they share Go's build cache.
export CGO_ENABLED := 0
export GOFLAGS += -trimpath

ENGINE := harness/hack/with-engine
SHOAL := bin/shoal
TOOLS := bin/tools
GOLANGCI_LINT := $(TOOLS)/golangci-lint-v2.12.2/bin/golangci-lint
ACTIONLINT := $(TOOLS)/actionlint-v1.7.12/bin/actionlint
HELM := $(TOOLS)/helm
HELM4 := $(TOOLS)/helm4/helm
BASELINE_TOOLS := $(TOOLS)/chainsaw $(TOOLS)/ct $(TOOLS)/kind $(TOOLS)/kubectl
INCIDENTS := mount-race cpu-deadlock job-ordering
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
# Sets SHOAL_IMAGES to what a command behind the wrapper would get, for the commands that need the network.
OUTSIDE = $(ENGINE) --prepare && SHOAL_IMAGES=$$($(ENGINE) --source) && export SHOAL_IMAGES &&

.PHONY: help build images test lint e2e e2e-all e2e-go e2e-diagnose e2e-explore e2e-lives e2e-mutate e2e-restart e2e-published e2e-dist e2e-stock demo bench reference generate merge dist down

help: ## List the targets
	@grep -hE '^[a-z0-9-]+:.*## ' Makefile | sed -E 's/:.*## /\t/' | expand -t 16

build: ## Build bin/shoal
	go build -o $(SHOAL) ./harness/cmd/shoal

images: build ## Pull or build all that scenarios need; the only part that uses the network
	$(OUTSIDE) $(SHOAL) images $(ARGS)

# The race detector needs cgo, and so compiles every dependency once more.
CONCURRENT := ./harness/internal/live/... ./harness/internal/model/timeline ./harness/internal/sys/...
LEAST_COVERAGE := 75
test: ## Run the tests that need no container engine, with coverage, and the concurrent ones under the race detector
	harness/hack/ensure-browser
	mkdir -p bin
	go test -coverpkg ./harness/... -coverprofile bin/coverage.txt $(ARGS) ./... >bin/test.log; \
		status=$$?; sed 's/[[:space:]]*coverage: .*//' bin/test.log; exit $$status
	$(if $(ARGS),,harness/hack/check-coverage bin/coverage.txt $(LEAST_COVERAGE))
	CGO_ENABLED=1 go test -race $(ARGS) $(CONCURRENT)

lint: $(GOLANGCI_LINT) $(ACTIONLINT) ## Run go vet, golangci-lint and actionlint
	go vet -tags e2e ./...
	$(GOLANGCI_LINT) run
	$(ACTIONLINT)

# ARGS may name scenarios, which then take the place of the three incidents.
NAMED = $(filter $(notdir $(wildcard scenarios/*)) $(addsuffix /%,$(notdir $(wildcard scenarios/*))),$(ARGS))$(foreach a,$(ARGS),$(wildcard $(a)/scenario.y*ml))
e2e: build ## Run the three incidents on kind; ARGS go to `shoal run`
	$(OUTSIDE) $(SHOAL) run --prepare $(if $(strip $(NAMED)),,$(INCIDENTS)) $(ARGS)
	$(ENGINE) $(SHOAL) run $(if $(strip $(NAMED)),,$(INCIDENTS)) $(ARGS)

BOTH = $(if $(filter --helm%,$(ARGS)),,--helm 3,4)
e2e-all: build ## Run every scenario, under Helm 3 and 4 unless ARGS say otherwise
	$(OUTSIDE) $(SHOAL) run --prepare $(BOTH) $(ARGS)
	$(ENGINE) $(SHOAL) run $(BOTH) $(ARGS)

E2E_PACKAGES := ./harness ./scenarios/... ./harness/internal/e2e
e2e-go: build ## Run the Go tests that need a cluster; ARGS go to `go test`
	$(OUTSIDE) $(SHOAL) images >/dev/null
	go list -deps -test -tags e2e $(E2E_PACKAGES) >/dev/null
	$(ENGINE) go test -tags e2e -p 1 -count 1 -timeout 60m -v $(E2E_PACKAGES) $(ARGS)

e2e-explore: ## Explore charts with known faults, and their fixes, under every deployer
	$(MAKE) e2e-go E2E_PACKAGES=./harness/internal/e2e ARGS="-run TestExplore -parallel 12 -shoal.explore"

e2e-lives: ## Give shoal test ten charts with a fault each, ten sound ones, and PostgreSQL
	$(MAKE) e2e-go E2E_PACKAGES=./harness/internal/e2e ARGS="-run 'TestALife|TestPostgreSQL' -shoal.lives"

VARIANTS ?= .
e2e-diagnose: $(HELM) $(HELM4) $(TOOLS)/kubectl ## Diagnose each broken variant and each fix, and run the rescues; takes VARIANTS, an expression
	PATH="$(CURDIR)/$(TOOLS):$$PATH" $(MAKE) e2e-go E2E_PACKAGES=./harness/internal/e2e ARGS="-run 'TestBrokenReleases|TestTheLessonsRescues' -shoal.diagnose '$(VARIANTS)' $(ARGS)"

SEED ?= 1
e2e-mutate: ## Give 2,000 mutated charts to Helm 3 and 4, and compare what is refused with the errors of check; takes SEED
	$(MAKE) e2e-go E2E_PACKAGES=./harness/internal/e2e ARGS="-run TestCheckPredicts -shoal.mutations 2000 -shoal.seed $(SEED)"

e2e-restart: ## Run the mount race twenty times, each from 0 to 30 s after a restart of the node
	$(MAKE) e2e-go E2E_PACKAGES=./harness/internal/e2e ARGS="-run TestARunAfterARestart -shoal.restarts 20"

e2e-published: ## Run the three incidents as a user would: published names, slow pulls from a local mirror, a late pod network
	$(MAKE) e2e-go E2E_PACKAGES=./harness/internal/e2e ARGS="-run TestPublishedImagesFromAMirror -shoal.incidents"

e2e-dist: ## Run the three incidents with the archive that `make dist` built, and with no Go
	harness/hack/try-archive $(or $(ARGS),$(INCIDENTS))

# The last two scenarios are there for Argo CD and for storage.
ON_STOCK_HOST := mount-race/naive mount-race/split cpu-deadlock/naive cpu-deadlock/no-surge job-ordering/naive \
	job-ordering/init-container argocd-waves/in-order blocked-rollout/no-surge --stage install
e2e-stock: build ## Run the three incidents from the release archive, on an emulated host with cgroup v2; about an hour
	$(OUTSIDE) $(SHOAL) run --prepare $(or $(ARGS),$(ON_STOCK_HOST))
	$(MAKE) dist PLATFORMS=linux/amd64
	harness/hack/stock-host $(or $(ARGS),$(ON_STOCK_HOST))

demo: build ## Teach a scenario; ARGS go to `shoal demo`
ifneq (,$(findstring --replay,$(ARGS)))
	$(SHOAL) demo $(ARGS)
else
	$(OUTSIDE) $(SHOAL) images $(firstword $(NAMED)) >/dev/null
	$(ENGINE) $(SHOAL) demo $(ARGS)
endif

bench: build $(HELM) $(BASELINE_TOOLS) ## Measure Shoal against its baselines into results/bench.json; ARGS go to harness/internal/bench
	$(OUTSIDE) $(SHOAL) images $(INCIDENTS) >/dev/null
	go build -o $(TOOLS)/bench ./harness/internal/bench
	PATH="$(CURDIR)/bin:$(CURDIR)/$(TOOLS):$$PATH" $(ENGINE) $(TOOLS)/bench $(ARGS)

down: build ## Delete kept clusters
	$(ENGINE) $(SHOAL) down

reference: ## Record results/reference again, from a run of the whole catalogue
	$(MAKE) e2e-all ARGS=
	$(SHOAL) report results/latest --out results/reference >/dev/null

generate: ## Write docs/cli.md, docs/rules.md, the scenario's schema, the rules' expected findings, the lessons and their diagnoses again
	go test ./harness/internal/model/scenario -run TestSchemaIsCurrent -update
	go test ./harness/internal/model/lesson -run TestManualsAreCurrent -update
	go test ./harness/internal/cli -run TestReferenceIsCurrent -update
	go test ./harness/internal/static/rule -update
	go test ./harness/internal/static/diagnose -run TestTheLessonsDiagnosesAreCurrent -update

merge: build ## Merge the runs in the folders that ARGS name into results/merged
	$(SHOAL) report --out results/merged $(ARGS)

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
dist: ## Build archives and their checksums into dist/
	harness/hack/dist $(VERSION) $(PLATFORMS)

# Where there is micromamba, conda-forge's builds of the linters save minutes of compiling.
$(GOLANGCI_LINT): PACKAGE := github.com/golangci/golangci-lint/v2/cmd/golangci-lint
$(ACTIONLINT): PACKAGE := github.com/rhysd/actionlint/cmd/actionlint
$(GOLANGCI_LINT) $(ACTIONLINT): PINNED = $(patsubst $(TOOLS)/$(@F)-v%/bin,%,$(@D))
$(GOLANGCI_LINT) $(ACTIONLINT):
ifneq (,$(shell command -v micromamba))
	micromamba create --quiet --yes --no-deps --override-channels --channel conda-forge --prefix $(abspath $(@D)/..) $(@F)=$(PINNED)
else
	GOBIN=$(abspath $(@D)) go install $(PACKAGE)@v$(PINNED)
endif

# The releases of Helm that Shoal links, with the same versions of everything under them.
$(HELM): MAJOR := 3
$(HELM4): MAJOR := 4
$(HELM) $(HELM4): go.mod
	mkdir -p $(@D) && cp go.mod $@.mod && cp go.sum $@.sum
	go build -mod=mod -modfile $@.mod -o $@ helm.sh/helm/v$(MAJOR)/cmd/helm

$(TOOLS)/chainsaw:
	GOBIN=$(CURDIR)/$(TOOLS) go install github.com/kyverno/chainsaw@v0.2.15

$(TOOLS)/ct:
	GOBIN=$(CURDIR)/$(TOOLS) go install github.com/helm/chart-testing/v3/ct@v3.14.0

$(TOOLS)/kind: go.mod
	go build -o $@ sigs.k8s.io/kind

$(TOOLS)/kubectl: harness/internal/host/pinned/pins/kubernetes.mod
	go build -modfile $< -o $@ k8s.io/kubernetes/cmd/kubectl
