package notify

import (
	"cmp"
	"context"
	"strconv"

	"github.com/wneessen/go-mail"
)

// DefaultPorts gives the port for each scheme that an SMTP URL may have.
var DefaultPorts = map[string]string{"smtp": "25", "smtps": "465"}

func (s Settings) mail(ctx context.Context, message *Message) error {
	letter := mail.NewMsg(mail.WithNoDefaultUserAgent())
	letter.FromMailAddress(s.From)
	letter.ToMailAddress(s.To...)
	letter.Subject(message.Subject)
	letter.SetMessageIDWithValue(message.ID + "@lodge.invalid")
	letter.SetGenHeader("Auto-Submitted", "auto-generated") // no out-of-office replies
	letter.SetBodyString(mail.TypeTextPlain, message.Text+"\n")

	port, err := strconv.Atoi(cmp.Or(s.SMTP.Port(), DefaultPorts[s.SMTP.Scheme]))
	if err != nil {
		return err
	}
	// Many campus relays have no TLS, and a message holds nothing personal. A password always needs it.
	options := []mail.Option{mail.WithPort(port), mail.WithTimeout(Timeout), mail.WithTLSPolicy(mail.TLSOpportunistic)}
	if user := s.SMTP.User; user != nil {
		password, _ := user.Password()
		options = append(options, mail.WithTLSPolicy(mail.TLSMandatory),
			mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover), mail.WithUsername(user.Username()), mail.WithPassword(password))
	}
	if s.SMTP.Scheme == "smtps" {
		options = append(options, mail.WithSSL())
	}
	client, err := mail.NewClient(s.SMTP.Hostname(), options...)
	if err != nil {
		return err
	}
	return client.DialAndSendWithContext(ctx, letter)
}
