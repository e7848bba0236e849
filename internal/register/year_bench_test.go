package register_test

import (
	"testing"
	"time"

	"github.com/lodge/lodge/internal/register/registertest"
)

// BenchmarkAudit has 20,000 trainees, none with a TRN or an outcome, so that the lists are at their longest.
func BenchmarkAudit(b *testing.B) {
	w := registertest.New(b, 20_000)
	w.Run()
	ctx := b.Context()
	each := func(name string, do func() error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := do(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	each("make every report", func() error {
		_, err := w.Engine.Reports(ctx, registertest.Period)
		return err
	})
	for _, topic := range []string{"performance", "trns"} {
		each("load "+topic, func() error {
			_, err := w.Engine.LastReport(ctx, registertest.Period, topic)
			return err
		})
	}
	each("history", func() error {
		_, err := w.Engine.History(ctx, w.Source[0].SID, time.Time{})
		return err
	})
	next := 0
	each("forget", func() error {
		next++
		_, err := w.Engine.Ledger.Forget(ctx, w.Source[next].SID, "test")
		return err
	})
}
