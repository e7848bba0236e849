package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sandbox"
)

func TestARunIsPlannedByTheSettingsItWasStartedWith(t *testing.T) {
	t.Parallel()
	s := newSite(t, 2, sandbox.Options{})
	s.serve("serve")
	s.lodge(0, "run")
	s.lodge(2, "run", "--sid", "nobody")
	// exportTo changes an email in a new file, and leaves the worker's as it was.
	exportTo := func(name string) {
		path := filepath.Join(s.dir, "trainees.csv")
		old, err := os.ReadFile(path)
		s.must(err)
		s.source[0].Values["email"] = name + "@example.org"
		s.save()
		s.must(os.Rename(path, filepath.Join(s.dir, name)))
		s.write("trainees.csv", string(old))
	}

	for _, name := range []string{"a.csv", "b.csv", "c.csv"} {
		exportTo(name)
		s.env["LODGE_REGISTER_SOURCE_TRAINEES_FILE"] = name
		s.lodge(0, "run")
		s.checkInStep()
	}
	delete(s.env, "LODGE_REGISTER_SOURCE_TRAINEES_FILE")

	// Only the worker can plan this one, and it must notice that its file has changed.
	exportTo("edited.csv")
	settings, err := os.ReadFile(filepath.Join(s.dir, "lodge.yaml"))
	s.must(err)
	s.write("lodge.yaml", strings.Replace(string(settings), "trainees.csv", "edited.csv", 1))
	s.schedules("create", "--at", farOff(0))
	s.schedules("trigger")
	s.awaitState(s.scheduledRuns(1)[0], record.RunCompleted)
	s.checkInStep()
}
