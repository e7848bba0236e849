// Package monitor serves a process's health and its Prometheus metrics, on an address of their own.
// They need no sign-in, so they hold only counts, times, and the names of institutions and sources.
package monitor

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// A check and a reading together fit within Prometheus's default of ten seconds for a scrape.
const (
	checkPatience   = 3 * time.Second
	readingPatience = 5 * time.Second
)

// Target is one part of a process to report on, such as an institution's return.
type Target struct {
	// Name tells it from the process's other targets, for people. Labels do so for Prometheus.
	Name   string
	Labels prometheus.Labels
	// Up is the gauge that reports each of Needs, by a label for its name.
	Up    Metric
	Needs []Need
	// Read gives its figures as they are now.
	Read func(ctx context.Context, report Report) error
	// Collectors hold what the process counts for itself.
	Collectors []prometheus.Collector
}

// Need is a service that a target cannot work without.
type Need struct {
	Name  string
	Check func(context.Context) error
}

// Server answers at /healthz, /readyz and /metrics.
type Server struct {
	http     *http.Server
	listener net.Listener
	registry *prometheus.Registry
	// targets is nil until the process has started.
	targets atomic.Pointer[[]Target]
	running context.Context
}

// Listen serves until Close. The process counts as ready from Watch until ctx ends.
func Listen(ctx context.Context, address string, logger *slog.Logger) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	s := &Server{listener: listener, registry: prometheus.NewRegistry(), running: ctx}
	s.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { answer(w, nil) })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) { answer(w, s.troubles(r.Context())) })
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.registry, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}))
	s.http = &http.Server{
		Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelDebug),
	}
	// It ends only when it is closed.
	go func() { _ = s.http.Serve(listener) }()
	return s, nil
}

// URL is its address, with no trailing slash.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() }

// Close gives up the address.
func (s *Server) Close() { _ = s.http.Close() }

// Watch says, once, that the process has started, and what it consists of.
func (s *Server) Watch(targets ...Target) {
	for _, target := range targets {
		s.registry.MustRegister(collector{target})
		s.registry.MustRegister(target.Collectors...)
	}
	s.targets.Store(&targets)
}

// troubles leaves out the causes, which can hold addresses and user names.
func (s *Server) troubles(ctx context.Context) []string {
	targets := s.targets.Load()
	switch {
	case s.running.Err() != nil:
		return []string{"stopping"}
	case targets == nil:
		return []string{"starting"}
	}
	found := make([][]string, len(*targets))
	var checking sync.WaitGroup
	for i, target := range *targets {
		checking.Go(func() {
			for _, need := range target.unmet(ctx) {
				found[i] = append(found[i], fmt.Sprintf("%s: %s cannot be used", target.Name, need))
			}
		})
	}
	checking.Wait()
	return slices.Concat(found...)
}

// unmet names the needs whose checks fail.
func (t Target) unmet(ctx context.Context) []string {
	ctx, cancel := context.WithTimeout(ctx, checkPatience)
	defer cancel()
	names := make([]string, len(t.Needs))
	var checking sync.WaitGroup
	for i, need := range t.Needs {
		checking.Go(func() {
			if need.Check(ctx) != nil {
				names[i] = need.Name
			}
		})
	}
	checking.Wait()
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func answer(w http.ResponseWriter, troubles []string) {
	if len(troubles) > 0 {
		http.Error(w, strings.Join(troubles, "\n"), http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, "ok") // a failure means that the asker has gone
}
