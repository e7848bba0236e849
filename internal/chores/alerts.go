package chores

import (
	"context"
	"fmt"

	"github.com/lodge/lodge/internal/report"
)

// Alerts says what is wrong between runs, a sentence for each thing. No run shows these, and the
// people who could be told may be the very ones whom messages are not reaching.
func (c *Chores) Alerts(ctx context.Context) (alerts []string, err error) {
	l := c.Engine.Ledger
	if warning, _ := c.ExpiryWarning(); warning != "" {
		alerts = append(alerts, warning+". "+expiryAdvice)
	}
	if c.Engine.Return.Settings().WriteBack.Statement != nil {
		if failing, err := l.WriteBackFailing(ctx); err != nil {
			return nil, err
		} else if failing {
			alerts = append(alerts, writeBackHeadline+". "+writeBackAdvice)
		}
	}
	for _, channel := range c.Notify.Channels() {
		if failures, err := l.Undelivered(ctx, channel); err != nil {
			return nil, err
		} else if len(failures) > 0 {
			alerts = append(alerts, fmt.Sprintf("%s could not be delivered by notify.%s. Lodge keeps trying for a week.", report.Plural(len(failures), "notification"), channel))
		}
	}
	return alerts, nil
}
