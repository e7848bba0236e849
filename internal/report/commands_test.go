package report_test

import (
	"testing"

	"github.com/lodge/lodge/internal/report"
)

func TestWithoutCommandsKeepsTheRestOfAMessage(t *testing.T) {
	for message, want := range map[string]string{
		"It changed. Run `lodge resolve S.1 --ours` to send ours, or `--theirs` to keep theirs.": "It changed.",
		"Change it on the website, or leave it with `lodge resolve S1 --theirs`.":                "Change it on the website.",
		"Approve if they are new; otherwise use `lodge link`. Or wait.":                          "Approve if they are new. Or wait.",
		"Run `lodge plan`. Nothing was sent. Then `lodge run`.":                                  "Nothing was sent.",
		"The lodge at `a.b` is fine, or so; they say.":                                           "The lodge at `a.b` is fine, or so; they say.",
	} {
		if got := report.WithoutCommands(message); got != want {
			t.Errorf("%q gives %q, want %q", message, got, want)
		}
	}
}
