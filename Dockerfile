# Lodge alone. It has no PostgreSQL, so set database.url and temporal.address.
FROM golang:1.27.5 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# For `lodge version`.
ARG VERSION=""
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -X main.version=$VERSION" -o /lodge ./cmd/lodge

# Alpine has the certificate authorities, and wget and nc for health checks.
FROM alpine:3.22.1
RUN addgroup -g 10001 lodge && adduser -D -H -u 10001 -G lodge lodge
COPY --from=build /lodge /usr/local/bin/lodge
# By number, so that an orchestrator can tell that it is not root.
USER 10001:10001
WORKDIR /site
ENTRYPOINT ["lodge"]
CMD ["worker"]
