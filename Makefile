GOLANGCI_LINT_VERSION := 2.16.0
GOLANGCI_LINT := bin/tools/golangci-lint
# Outside the checkout, since OpenSearch will not run as root, and its own account must be able to read it.
BASELINES ?= /var/tmp/lodge-baselines

# One static binary, and one build cache for every target.
export CGO_ENABLED := 0

.PHONY: build demo test soak mutate bench lint postgres

## build: write bin/lodge
build:
	go build -o bin/lodge ./cmd/lodge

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
