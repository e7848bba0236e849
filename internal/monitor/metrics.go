package monitor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Metric is a figure that is read at each scrape, from wherever it is kept.
type Metric struct {
	name, help string
	kind       prometheus.ValueType
	labels     []string
}

// Gauge declares a figure that can rise and fall.
func Gauge(name, help string, labels ...string) Metric {
	return Metric{name, help, prometheus.GaugeValue, labels}
}

// Counter declares a figure that only rises.
func Counter(name, help string, labels ...string) Metric {
	return Metric{name, help, prometheus.CounterValue, labels}
}

// Report takes one value of a metric, with a value for each of its labels.
type Report func(metric Metric, value float64, labels ...string)

// Bool is 1 or 0.
func Bool(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

// Timestamp is in seconds since 1970.
func Timestamp(t time.Time) float64 { return float64(t.Unix()) }

// collector describes nothing, which lets several targets report the same metrics.
type collector struct{ Target }

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(into chan<- prometheus.Metric) {
	report := func(m Metric, value float64, labels ...string) {
		description := prometheus.NewDesc(m.name, m.help, m.labels, c.Labels)
		metric, err := prometheus.NewConstMetric(description, m.kind, value, labels...)
		if err != nil {
			metric = prometheus.NewInvalidMetric(description, err)
		}
		into <- metric
	}
	unmet := c.unmet(context.Background())
	for _, need := range c.Needs {
		report(c.Up, Bool(!slices.Contains(unmet, need.Name)), need.Name)
	}
	ctx, cancel := context.WithTimeout(context.Background(), readingPatience)
	defer cancel()
	// Figures that cannot be read are left out, since a zero would look like good news.
	if err := c.Read(ctx, report); err != nil {
		err = fmt.Errorf("%s: %w", c.Name, err)
		into <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
	}
}
