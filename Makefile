GOLANGCI_LINT := .cache/bin/golangci-lint
GOLANGCI_LINT_VERSION := v2.15.0

# These are the settings that agents are built with, so that all share one build cache.
export CGO_ENABLED := 0
export GOFLAGS += -trimpath

.PHONY: portable build example test integration slow lint reference bench dist

build: ## bin/flumec
	go build -o bin/flumec ./cmd/flumec

example: build ## builds an agent, and runs it on a sample log for a moment
	bin/flumec examples/access-log/agent.properties -o bin/access-log
	cd examples/access-log && rm -rf out && { ../../bin/access-log & sleep 1; kill $$!; wait $$!; } && cat out/archive/*

test: ## the tests that need only Go
	go test ./...

# The packages that have tests behind a build tag.
tagged = $$(git grep -l --untracked '^//go:build .*$(1)' -- '*_test.go' | sed 's|^|./|; s|/[^/]*$$||' | sort -u)

integration: ## the tests against real Flume and real servers; they need Java 17 and Maven
	go test -vet=off -tags integration -timeout 25m $(call tagged,integration)

slow: ## the integration tests that are too slow for CI
	go test -tags integration,slow -timeout 90m -p 1 $(call tagged,slow)

lint: $(GOLANGCI_LINT)
	go vet -tags integration,slow ./...
	$(GOLANGCI_LINT) run --allow-parallel-runners

portable: ## compiles flumec and every component for macOS and Windows
	GOOS=darwin go build ./cmd/... ./runtime/...
	GOOS=windows go build ./cmd/... ./runtime/...

$(GOLANGCI_LINT):
	GOBIN=$(CURDIR)/.cache/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

reference: ## rewrites docs/reference.md from the components
	go run ./cmd/flumec components --markdown > docs/reference.md

bench: ## the benchmark beside a real Flume; see docs/performance.md
	go run ./bench $(or $(WORKLOADS),-chart docs/benchmark.svg)

DIST := dist
TARGETS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
VERSION = $(shell sed -n 's/^const Version = "\(.*\)"/\1/p' embed.go)

dist: ## an archive of flumec and its manual for each of TARGETS, and their checksums, in DIST
	set -e; for target in $(TARGETS); do \
		os=$${target%/*} arch=$${target#*/}; name=flumec-$(VERSION)-$$os-$$arch; \
		rm -rf "$(DIST)/$$name"; mkdir -p "$(DIST)/$$name"; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath -ldflags='-s -w' -o "$(DIST)/$$name/" ./cmd/flumec; \
		cp -R docs $(wildcard README.md LICENSE*) "$(DIST)/$$name"; \
		tar -C "$(DIST)" -czf "$(DIST)/$$name.tar.gz" $$name; \
		rm -r "$(DIST)/$$name"; \
	done
	cd "$(DIST)" && sha256sum flumec-$(VERSION)-*.tar.gz > SHA256SUMS
