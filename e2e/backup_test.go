package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lodge/lodge/internal/ispp/aggregator"
	isppsample "github.com/lodge/lodge/internal/ispp/sample"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/testenv"
)

// says runs a command to the given exit status, and checks what it prints.
func (s *site) says(status int, want string, args ...string) {
	s.t.Helper()
	if p := s.start(args...).wait(status); !strings.Contains(p.stdout.String()+p.stderr.String(), want) {
		s.t.Errorf("lodge %v should say %q:\n%s%s", args, want, &p.stdout, &p.stderr)
	}
}

// moveTo backs up, stops the stack, and restores with one setting changed. It checks that each of
// the commands prints what it did before.
func (s *site) moveTo(setting, value string, commands ...string) {
	s.t.Helper()
	look := func() map[string]string {
		printed := map[string]string{}
		for _, command := range commands {
			p := s.start(append(strings.Fields(command), "--json")...)
			if <-p.exited; p.cmd.ProcessState.ExitCode() != 3 {
				p.wait(0)
			}
			printed[command] = p.stdout.String()
		}
		return printed
	}
	before := look()
	s.says(0, "personal data", "backup", "backup.zip", "--force")
	s.start("stack", "stop").wait(0)
	s.env[setting] = value
	s.says(0, "Restored", "restore", "backup.zip")
	for command, after := range look() {
		if after != before[command] {
			s.t.Errorf("lodge %s printed\n%s\nand now prints\n%s", command, before[command], after)
		}
	}
}

func TestABackupRestoredIntoAnEmptyDirectoryPlansNoChangesAndShowsTheSameHistory(t *testing.T) {
	t.Parallel()
	s := newSite(t, 4, sandbox.Options{TRNAfter: sandbox.Never})
	s.lodge(0, "run")
	s.source[0].Values["email"] = "new@example.org"
	approved := s.runToProposals(1).Run
	s.lodge(0, "approve", approved)
	s.start("schedule", "create", "--at", farOff(7)).wait(0)
	s.start("schedule", "pause").wait(0)
	commands := []string{"status", "status --all " + approved, "plan --all"}
	for _, trainee := range s.source {
		commands = append(commands, "history "+trainee.SID)
	}

	writes := s.writes()
	s.moveTo("LODGE_DATA_DIR", testenv.Dir(t), commands...)
	s.checkInStep()
	s.checkSchedules("list", fmt.Sprint(period, " ", farOff(7), " paused by hand"))
	s.wantWritesEver(writes)

	// On to an outside PostgreSQL, with a run waiting that the new Temporal has never heard of.
	waiting := s.runToProposals(2).Run
	s.start("backup", "waiting.zip").wait(0)
	s.start("stack", "stop").wait(0)
	s.env["LODGE_DATA_DIR"], s.env["LODGE_DATABASE_URL"] = testenv.Dir(t), testenv.Database(t)
	s.start("status").wait(0)
	s.start("restore", "waiting.zip").wait(0)
	s.wantRunToBe(s.lodge(0, "approve", waiting), record.RunCompleted, changeTally{record.StateConfirmed: 1})
	s.wantWritesEver(writes + 1)
	s.checkInStep()
}

func TestAPausedRunIsCancelledByARestoreAndTheNextSendsWhatIsLeft(t *testing.T) {
	t.Parallel()
	s := newSite(t, 12, sandbox.Options{Faults: sandbox.Faults{TokenExpiresAfter: 8}})
	paused := s.lodge(1, "run").Run
	s.start("backup", "backup.zip").wait(0)
	s.sandbox.SetToken(token)
	// Only the database moves, so Temporal still has the workflow.
	s.env["LODGE_DATABASE_URL"] = testenv.Database(t)
	s.says(3, "Run "+paused+" was under way", "restore", "backup.zip")
	s.says(1, "when the backup was taken", "retry", paused)
	s.lodge(0, "run")
	s.checkInStep()
}

func TestAnAggregatorIsBackedUpWhileItServesAndNothingIsOverwritten(t *testing.T) {
	t.Parallel()
	o := newHelpdesk(t)
	server, c := o.serveAggregator()
	document := isppsample.New(1, nil).Document(0)
	first := c.Upload(o.devon, document, aggregator.Created)

	o.write("backup.zip", "mine")
	o.says(2, "--force", "backup", "backup.zip")
	o.says(2, "damaged", "restore", "backup.zip")
	o.says(2, "is a folder", "backup", ".", "--force")
	o.env["LODGE_DATA_DIR"] = "mistyped"
	o.says(2, "nothing to back up", "backup", "backup.zip", "--force")
	delete(o.env, "LODGE_DATA_DIR")
	if entries, err := os.ReadDir(o.dir); err != nil || len(entries) != 2 || o.read("backup.zip") != "mine" {
		t.Errorf("the folder now holds %v (%v), want only data_dir and the file as it was", entries, err)
	}

	o.must(os.Chmod(filepath.Join(o.dir, "backup.zip"), 0o644))
	o.start("backup", "backup.zip", "--force").wait(0)
	if info, err := os.Stat(filepath.Join(o.dir, "backup.zip")); err != nil || info.Mode() != 0o600 {
		t.Errorf("the backup is %v (%v), want mode 0600", info, err)
	}
	o.says(2, "already holds", "restore", "backup.zip")
	server.signal(syscall.SIGINT)
	server.wait(0)

	o.start("stack", "stop").wait(0)
	o.env["LODGE_DATA_DIR"] = testenv.Dir(t)
	o.start("restore", "backup.zip").wait(0)
	_, c = o.serveAggregator()
	if found := c.Search("InternalId=" + first.ID()).Total; found != 1 {
		t.Errorf("the old key finds the record %d times", found)
	}
	if again := c.Upload(o.devon, document, aggregator.Unchanged); again.ID() != first.ID() {
		t.Errorf("the record was %s, and is now %s", first.ID(), again.ID())
	}
}
