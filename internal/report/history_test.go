package report

import (
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/record"
)

func TestAnOutcomeShowsOnlyWhatIsNewInTheReply(t *testing.T) {
	history := History{SID: "S1", Events: []Event{
		{Type: EventSubmitted, Kind: record.KindCreate, RemoteID: "a", Reply: record.Values{"ethnicity": "997"}},
		{Type: EventSubmitted, Kind: record.KindDefer, RemoteID: "a", Reply: record.Values{"ethnicity": "997", "state": "deferred"}},
	}}
	var text strings.Builder
	if err := history.WriteText(&text, Style{}); err != nil || strings.Count(text.String(), "ethnicity") != 1 || !strings.Contains(text.String(), `state "deferred"`) {
		t.Errorf("want the ethnicity once, and then the state (%v):\n%s", err, &text)
	}
}
