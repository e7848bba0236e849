package server

import (
	"context"
	"net/http"
	"strconv"

	"github.com/felixge/httpsnoop"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/api"
	"github.com/lodge/lodge/internal/monitor"
)

// All but the first follow the database, so every copy gives the same.
var (
	metricUp       = monitor.Gauge("ispp_up", "Whether this process can use the service.", "service")
	metricRecords  = monitor.Gauge("ispp_records", "Records held, by source and state.", "source", "state")
	metricUnplaced = monitor.Gauge("ispp_unplaced_records", "Published records that have no position.", "source")
	metricOpen     = monitor.Gauge("ispp_duplicates_waiting", "Pairs of records that wait for an administrator's decision.")
)

// traffic is what one copy has answered since it started.
type traffic struct {
	uploads, requests *prometheus.CounterVec
	durations         *prometheus.HistogramVec
}

func newTraffic() traffic {
	t := traffic{
		uploads:  prometheus.NewCounterVec(prometheus.CounterOpts{Name: "ispp_uploads_total", Help: "Uploads answered, by status."}, []string{"status"}),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "ispp_requests_total", Help: "Requests answered, by route and HTTP status."}, []string{"route", "code"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "ispp_request_duration_seconds", Help: "Time taken to answer, by route.", Buckets: []float64{.001, .005, .025, .1, .5, 2.5, 10},
		}, []string{"route"}),
	}
	// Prometheus sees no increase in a series that first appears at 1.
	for _, status := range []api.Status{api.StatusOK, api.StatusDuplicate, api.StatusValidationError, api.StatusSystemError} {
		t.uploads.WithLabelValues(string(status))
	}
	return t
}

func (t traffic) countUpload(status api.Status) { t.uploads.WithLabelValues(string(status)).Inc() }

// count goes by the route and not the URL, which may hold a key or a postcode.
func (t traffic) count(mux *http.ServeMux) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answered := httpsnoop.CaptureMetrics(mux, w, r)
		t.requests.WithLabelValues(r.Pattern, strconv.Itoa(answered.Code)).Inc()
		t.durations.WithLabelValues(r.Pattern).Observe(answered.Duration.Seconds())
	})
}

// Target gives the health and metrics of the server of a.
func (s *Server) Target(a *aggregator.Aggregator) monitor.Target {
	return monitor.Target{
		Name: "aggregator", Up: metricUp, Needs: []monitor.Need{{Name: "database", Check: a.Check}},
		Collectors: []prometheus.Collector{s.traffic.uploads, s.traffic.requests, s.traffic.durations},
		Read: func(ctx context.Context, report monitor.Report) error {
			view, err := a.View(ctx)
			if err != nil {
				return err
			}
			all, bySource := view.Tallies()
			report(metricOpen, float64(all.Open))
			for source, tally := range bySource {
				report(metricRecords, float64(tally.Indexed), source, "indexed")
				report(metricRecords, float64(tally.Duplicates), source, "duplicate")
				report(metricRecords, float64(tally.Withdrawn), source, "removed")
				report(metricUnplaced, float64(tally.Unplaced), source)
			}
			return nil
		},
	}
}
