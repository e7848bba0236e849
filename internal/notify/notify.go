// Package notify delivers short messages by email or webhook.
package notify

import (
	"context"
	"fmt"
	"net/mail"
	"net/url"
	"time"

	"github.com/lodge/lodge/internal/record"
)

// Timeout bounds one attempt to deliver a message.
const Timeout = 10 * time.Second

// Settings say where messages go. A channel whose URL is nil is not used.
type Settings struct {
	Webhook, SMTP *url.URL
	From          *mail.Address
	To            []*mail.Address
}

// Channel is one way of delivering messages.
type Channel string

// The channels are named as their settings are.
const (
	Webhook Channel = "webhook"
	SMTP    Channel = "smtp"
)

// Channels lists those in use.
func (s Settings) Channels() (channels []Channel) {
	if s.Webhook != nil {
		channels = append(channels, Webhook)
	}
	if s.SMTP != nil {
		channels = append(channels, SMTP)
	}
	return channels
}

// Send makes one attempt, on a channel that is in use. Its error shows no secret.
func (s Settings) Send(ctx context.Context, channel Channel, message *Message) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	send := s.post
	if channel == SMTP {
		send = s.mail
	}
	if err := send(ctx, message); err != nil {
		return fmt.Errorf("notify by %s: %w", channel, err)
	}
	return nil
}

// Event says what a message is about.
type Event string

// The events are stable, for programs that receive webhooks.
const (
	EventAttention       Event = "run_needs_attention"
	EventPaused          Event = "run_paused"
	EventFailed          Event = "run_failed"
	EventTokenExpiring   Event = "token_expiring"
	EventWriteBackFailed Event = "write_back_failed"
	EventTest            Event = "test"
)

// Message is one piece of news. It leaves Lodge's control, so it holds counts, codes and a link,
// and nothing about any person.
type Message struct {
	// ID is the same in every attempt, so that a receiver can drop a repeat.
	ID          string      `json:"id"`
	Event       Event       `json:"event"`
	Institution string      `json:"institution"`
	Return      string      `json:"return"`
	Period      string      `json:"period,omitempty"`
	Run         string      `json:"run,omitempty"`
	Code        record.Code `json:"code,omitempty"`
	// Counts is all that needs a person, and New the part that no earlier message counted.
	Counts Counts `json:"counts,omitempty"`
	New    Counts `json:"new,omitempty"`
	Link   string `json:"link,omitempty"`
	// Subject is one line. Text is the whole message, under the key that chat services display.
	Subject string `json:"subject"`
	Text    string `json:"text"`
}

// Need is a kind of thing that needs a person.
type Need string

// The needs, as messages name them.
const (
	Approvals Need = "approvals"
	Errors    Need = "errors"
	Refusals  Need = "refusals"
	Holds     Need = "holds"
)

// Counts is how many there are of each need.
type Counts map[Need]int
