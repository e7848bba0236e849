package console

import (
	"fmt"
	"math"
	"slices"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

const (
	runsCharted = 30
	// A few runs would otherwise get very wide bars.
	fewestSlots = 12
	// The plot's edges: in pixels from the top, and per cent from the left.
	plotTop, plotBottom = 10.0, 130.0
	plotLeft            = 2.0
)

// A chart is two bars for each recent run. Its scale is logarithmic, since a first load is
// thousands of times an ordinary night.
type chart struct {
	Summary     string
	Lines       []gridline
	Bars        []bar
	First, Last string
	// End is where the last run's bars end, in per cent.
	End float64
}

type gridline struct {
	Y     float64
	Label string
}

// A bar's X and Width are in per cent, so that the chart stretches and its text does not.
type bar struct {
	X, Width, Y, Height float64
	Series, Title       string
}

// newChart takes runs with the newest first. It is nil if none has a plan.
func newChart(runs []ledger.Run) *chart {
	runs = slices.DeleteFunc(slices.Clone(runs), func(run ledger.Run) bool { return !run.Planned || len(run.SIDs) > 0 })
	if len(runs) == 0 {
		return nil
	}
	slices.Reverse(runs)
	top := 10
	for _, run := range runs {
		for top < max(run.Writes, run.Counts.Total(record.StatusError)) {
			top *= 10
		}
	}
	// Half a step is left below 1, to tell it from none.
	height := func(n int) float64 {
		if n == 0 {
			return 1
		}
		return math.Round((plotBottom - plotTop) * (math.Log10(float64(n)) + 0.5) / (math.Log10(float64(top)) + 0.5))
	}
	day := func(run ledger.Run) string { return run.StartedAt.In(record.London).Format("2 Jan") }
	last := runs[len(runs)-1]
	c := &chart{First: day(runs[0]), Last: day(last), Summary: fmt.Sprintf("%s. The latest made %s and found %s.", plural(len(runs), "run", "runs"),
		plural(last.Writes, "update", "updates"), plural(last.Counts.Total(record.StatusError), "record in error", "records in error"))}
	for n := 1; n <= top; n *= 10 {
		c.Lines = append(c.Lines, gridline{plotBottom - height(n), number(n)})
	}
	slot := (100 - plotLeft) / float64(max(len(runs), fewestSlots))
	for i, run := range runs {
		x, errors := plotLeft+slot*float64(i), run.Counts.Total(record.StatusError)
		title := fmt.Sprintf("%s: %s sent, %s in error", timeText(run.StartedAt), number(run.Writes), number(errors))
		c.Bars = append(c.Bars, bar{x, slot * 0.4, plotBottom - height(run.Writes), height(run.Writes), "sent", title})
		if errors > 0 {
			c.Bars = append(c.Bars, bar{x + slot*0.4, slot * 0.4, plotBottom - height(errors), height(errors), "errors", title})
		}
		c.End = x + slot*0.8
	}
	if c.First == c.Last || len(runs) < fewestSlots/2 {
		c.Last = ""
	}
	return c
}
