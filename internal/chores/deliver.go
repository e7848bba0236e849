package chores

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/notify"
)

// tell queues news for delivery. With nowhere to send it, it stays news.
func (c *Chores) tell(ctx context.Context, news ledger.News) error {
	if channels := c.Notify.Channels(); len(channels) > 0 {
		return c.Engine.Ledger.Tell(ctx, news, channels)
	}
	return nil
}

// message completes a message with its words, and the way to find out more.
func (c *Chores) message(m notify.Message, headline, detail string) *notify.Message {
	m.Institution, m.Return = c.Engine.Ledger.Institution, c.Engine.Ledger.Return
	m.Subject = fmt.Sprintf("Lodge, %s: %s", m.Institution, headline)
	if m.Link = c.ConsoleURL; m.Run != "" {
		m.Link += "/runs/" + m.Run
	}
	m.Text = m.Subject + "\n\n" + detail + "\n\n" + m.Link
	return &m
}

// deliver sends the messages that are due. A channel that fails is left alone until next time.
func (c *Chores) deliver(ctx context.Context) (err error) {
	for _, channel := range c.Notify.Channels() {
		err = errors.Join(err, c.deliverBy(ctx, channel))
	}
	return err
}

func (c *Chores) deliverBy(ctx context.Context, channel notify.Channel) error {
	for {
		letter, err := c.Engine.Ledger.NextLetter(ctx, channel)
		if err != nil || letter == nil {
			return err
		}
		// Once begun, a delivery is seen through, or a worker that is stopping would cause a repeat.
		attempt := context.WithoutCancel(ctx)
		failure := c.Notify.Send(attempt, channel, &letter.Message)
		if err := c.Engine.Ledger.Posted(attempt, letter, failure); err != nil {
			return err
		}
		if failure != nil {
			return &engine.Stop{Code: CodeUndelivered, Message: failure.Error() + "; Lodge tries again later"}
		}
	}
}

// SendTest sends a message at once, to show that a channel works.
func (c *Chores) SendTest(ctx context.Context, channel notify.Channel) error {
	return c.Notify.Send(ctx, channel, c.message(notify.Message{ID: rand.Text(), Event: notify.EventTest}, "a test message", "Notifications reach you here."))
}
