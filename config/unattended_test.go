package config_test

import (
	"slices"
	"testing"

	"github.com/lodge/lodge/config"
)

func TestUnattendedSettings(t *testing.T) {
	isolate(t)
	save(t, "lodge.yaml", minimal+`    url: postgres://reader@records.example/students?sslmode=verify-full
  token_expires: 2027-06-30
  write_back: {statement: "update s set trn = @trn where id = @sid and note <> '@x'"}
schedule: {at: 2:05}
notify:
  smtp: {url: "smtp://mail.example.org", from: "Lodge <lodge@example.org>", to: "a@example.org, b@example.org"}
`)
	c := mustLoad(t, "")
	writeBack := c.Register.WriteBack
	if c.Schedule.At != "02:05" || len(c.Notify.To) != 2 || c.Register.TokenExpires.Month() != 6 ||
		writeBack.URL != c.Register.Source.URL || !slices.Equal(writeBack.Statement.Parameters, []string{"trn", "sid"}) {
		t.Errorf("got %+v", c)
	}

	for extra, want := range map[string]string{
		"schedule: {at: 2am}":                                                   "schedule.at must be a time of day",
		"schedule: {at: '01:30'}":                                               "the clocks skip in March",
		"notify: {webhook: 'http://hooks.example/hunter2'}":                     "notify.webhook must be an https URL",
		"notify: {smtp: {url: 'mail://a:hunter2@mail.example'}}":                "notify.smtp.url must be like",
		"notify: {smtp: {url: 'smtp://mail.example'}}":                          "needs all of url, from and to",
		"notify: {smtp: {to: 'a@example.org; b@example.org'}}":                  "separated by commas",
		"  rate_limit: 1":                                                       "must be 2 or more",
		"  token_expires: 30/06/2027":                                           "must be a date such as",
		"  write_back: {statement: 'update s set trn = @trn'}":                  "must use @sid",
		"  write_back: {statement: 'update s set trn = @tnr where id = @sid'}":  "uses @tnr, but the only parameters are @sid, @trn, @trainee_id and @state",
		"  write_back: {statement: 'update s set trn = @trn where id = @sid '}": "needs a database to run in",
	} {
		_, err := config.Load(save(t, "lodge.yaml", minimal+extra+"\n"))
		wantRefusal(t, err, want)
	}
}
