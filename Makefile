GOLANGCI_LINT_VERSION := 2.16.0
GOLANGCI_LINT := bin/tools/golangci-lint
# Outside the checkout, since OpenSearch will not run as root, and its own account must be able to read it.
BASELINES ?= /var/tmp/lodge-baselines

# What `make dist` builds. -trimpath keeps this machine's paths out of a release, but shares no cache with other builds.
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unreleased)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST_FLAGS ?= -trimpath

# One static binary, and one build cache for every target.
export CGO_ENABLED := 0

.PHONY: build dist demo test soak mutate bench ledger-sample lint postgres

## build: write bin/lodge
build:
	go build -o bin/lodge ./cmd/lodge

## dist: write release archives and their checksums in dist/
dist:
	VERSION="$(VERSION)" PLATFORMS="$(PLATFORMS)" DIST_FLAGS="$(DIST_FLAGS)" scripts/dist.sh

## demo: a worked example against the sandbox
demo: postgres build
	bin/lodge demo

## test: every test, on real PostgreSQL and Temporal
test: postgres
	go test -count=1 -parallel 4 -timeout 25m ./...

## soak: the long versions of the randomised tests
soak: postgres
	LODGE_SOAK=1 go test -timeout 0 -run 'Soak' -v ./...

## mutate: check that the tests fail without the claim, the settle wait or the read-back
mutate: postgres
	scripts/mutate.sh

## bench: Lodge beside its baselines, which come from conda-forge; BENCH=-only=plan picks some
bench: postgres build
	@[ -x $(BASELINES)/bin/tofu ] || micromamba create -y -q -p $(BASELINES) --override-channels -c conda-forge \
		opentofu=1.11.5 terraform-provider-restapi=3.0.0 opensearch=3.5.0
	PATH="$(BASELINES)/bin:$$PATH" go run ./bench $(BENCH)

## ledger-sample: keep a backup of a generated ledger at this version of the schema, for later versions to open
ledger-sample: postgres
	go test -count=1 ./internal/backup -run TestEverySample -keep

## lint: go vet and golangci-lint, on tests too
lint:
	go vet ./...
	@[ "$$($(GOLANGCI_LINT) version --short 2>/dev/null)" = "$(GOLANGCI_LINT_VERSION)" ] || { \
		echo "Installing golangci-lint $(GOLANGCI_LINT_VERSION) in bin/tools"; \
		GOBIN="$(CURDIR)/bin/tools" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION); }
	$(GOLANGCI_LINT) run ./...

## postgres: install PostgreSQL's server programs, if there are none
postgres:
	@scripts/ensure-postgres.sh
