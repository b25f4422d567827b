GOLANGCI_LINT := .cache/bin/golangci-lint
GOLANGCI_LINT_VERSION := 2.12.2
ACTIONLINT := .cache/bin/actionlint
ACTIONLINT_VERSION := 1.7.12

# These are the settings that agents are built with, so that all share one build cache.
export CGO_ENABLED := 0
export GOFLAGS += -trimpath

# The linter's cache holds the paths of what it found. Shared between two checkouts, it would
# report findings in the other's files, where this one's exclusions do not apply.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.cache/lint-results

.PHONY: portable build example test integration slow simulate soak fuzz race lint generate host api bench dist

build: ## bin/flumec
	go build -o bin/flumec ./cmd/flumec

example: build ## builds an agent, and runs it on a sample log for a moment
	bin/flumec examples/access-log/agent.properties -o bin/access-log
	cd examples/access-log && rm -rf out && { ../../bin/access-log & sleep 1; kill $$!; wait $$!; } && cat out/archive/*

test: ## the tests that need only Go
	go test ./...

# The packages with a test file that has the first build tag, and not the second.
tagged = $$(grep -r --include='*_test.go' '^//go:build .*$(1)' ./* | grep -v ':.*$(2)' | sed 's|/[^/]*_test.go:.*||' | sort -u)

integration: ## the tests against real Flume and real servers; they need Java 17 and Maven
	go run ./internal/hostjar -check
	go test -vet=off -tags integration -timeout 25m $(call tagged,integration,&& slow)

slow: ## the integration tests that are too slow for CI
	go test -tags integration,slow -timeout 90m -p 1 $(call tagged,slow,&& soak)

SIMULATE := -for 20m

simulate: ## real agents through random stops, edits and outages; SIMULATE='-seed 7 -seeds 1' changes how many
	go test -v -count=1 -timeout 0 ./test/simulation $(SIMULATE)

# In a mount namespace, the test can make small disks and fill them without being root.
soak: ## three tiers under faults for 20 minutes; SOAK='-seed 2 -for 5m' changes that
	unshare --map-root-user --mount go test -v -count=1 -tags integration,soak -timeout 0 -run TestSoak ./test/integration/hdfs -args $(SOAK)

FUZZTIME := 2m

# FuzzCheck imports the runtime. Compiling that would outlast the 10 s that one input may take.
# Left to itself, the fuzzer spends nearly all of FUZZTIME on shrinking long inputs.
# Now and then it takes the end of that time for a failure. A real one is saved, and so fails again.
fuzz: ## each fuzz target for FUZZTIME, within 4 GiB
	go build ./runtime/...
	ulimit -d 4194304; git grep -o '^func Fuzz[A-Za-z]*' | while IFS=': ' read -r file _ name; do \
		fuzz() { go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x "./$${file%/*}"; }; \
		fuzz || fuzz || exit; \
	done

# The detector sees only what runs in the test's own process. So this leaves out the compiler, which
# starts no goroutines, and the tests that drive built agents. Each package must be compiled again for
# it, so it also leaves out those with no tests, and the two SQL dialects with huge drivers.
RACE = $$(go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' \
	./runtime/... ./cmd/flumec/internal/... ./test/kafka | grep -vE '/sql/(oracle|sqlserver)$$')

race: ## the quick tests of concurrent code under the race detector, which needs a C compiler
	CGO_ENABLED=1 go test -race -vet=off $(RACE)

lint: $(GOLANGCI_LINT) $(ACTIONLINT)
	$(ACTIONLINT) .github/workflows/*.yml
	go vet -tags integration,slow,soak ./...
	$(GOLANGCI_LINT) run --allow-parallel-runners

portable: ## compiles flumec and every component for macOS and Windows
	GOOS=darwin go build ./cmd/... ./runtime/...
	GOOS=windows go build ./cmd/... ./runtime/...

# Building the linter takes minutes, so conda-forge's binary serves where it can.
$(GOLANGCI_LINT):
ifneq ($(shell command -v micromamba),)
	micromamba create -q -y -p $(CURDIR)/.cache/lint -c conda-forge golangci-lint=$(GOLANGCI_LINT_VERSION)
	mkdir -p $(@D) && ln -sf ../lint/bin/golangci-lint $@
else
	GOBIN=$(CURDIR)/$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)
endif

$(ACTIONLINT):
ifneq ($(shell command -v micromamba),)
	micromamba create -q -y -p $(CURDIR)/.cache/actionlint -c conda-forge actionlint=$(ACTIONLINT_VERSION)
	mkdir -p $(@D) && ln -sf ../actionlint/bin/actionlint $@
else
	GOBIN=$(CURDIR)/$(@D) go install github.com/rhysd/actionlint/cmd/actionlint@v$(ACTIONLINT_VERSION)
endif

generate: ## rewrites the compiler's views and docs/reference.md from the components
	go generate ./compiler/internal/stock
	go run ./cmd/flumec components --markdown > docs/reference.md

host: ## rewrites the jar of the Java side from its source; it needs a JDK and Maven
	go run ./internal/hostjar

api: ## rewrites api.txt from the code; a release may only add to it
	go test . -update

bench: ## the benchmark beside a real Flume; see docs/performance.md
	go run ./bench $(or $(WORKLOADS),-chart docs/benchmark.svg)

DIST := dist
TARGETS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

dist: ## an archive of flumec for each of TARGETS, a full one with Go for each Linux, and their checksums, in DIST
	go run ./internal/dist -o "$(DIST)" $(TARGETS)
