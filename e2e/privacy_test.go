package e2e

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/protobuf/proto"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/report"
	"github.com/lodge/lodge/internal/testenv"
)

func TestTemporalAndTheLogsHoldNoPersonalDetailsOrToken(t *testing.T) {
	t.Parallel()
	a := &privacyAudit{site: newSite(t, 24, sandbox.Options{Seed: 1}), kept: map[string][]byte{}, secrets: []string{token}}
	a.shortenDeadlines()
	a.env["LODGE_REGISTER_RATE_LIMIT"] = strconv.Itoa(chaosRateLimit)
	for i, trainee := range a.source {
		// A name as short as Lee would turn up by chance.
		for _, field := range []string{"first_names", "middle_names", "last_name"} {
			trainee.Values[field] = fmt.Sprintf("Quill%s%c", field[:4], 'a'+i)
		}
		born, err := time.Parse(time.DateOnly, trainee.Values["date_of_birth"])
		a.must(err)
		a.secrets = append(a.secrets, trainee.SID, born.Format("02/01/2006"))
		for _, field := range []string{"first_names", "middle_names", "last_name", "date_of_birth", "email", "hesa_id"} {
			a.secrets = append(a.secrets, trainee.Values[field])
		}
	}
	a.worker = a.serve("worker", "--verbose")

	a.loadWithFaultsAndARefusal()
	a.resolveAConflictAndApprove()
	a.outlastFailingActivities()
	a.replaceAnExpiredToken()
	a.failOnAnUnknownSID()
	last := a.failOnAnUnreadableSource()

	a.keepTemporal(last)
	a.keepLogs()
	for _, found := range a.search(a.secrets...) {
		t.Error(found)
	}

	// The search must be able to find what is there, in each kind of place.
	planted := a.source[0].Values["email"]
	run := a.park()
	run.signal("planted", map[string]string{"email": planted})
	a.keepTemporal(run)
	for place, value := range map[string]string{
		"history of " + run.id:        planted,
		"table temporal.history_node": planted,
		"description of " + last.id:   "source_unreadable",
		"visibility of " + last.id:    "test-university",
		"worker":                      last.id,
		"lodge approve":               "Started Worker",
		"stack/host.log":              "ready",
		"stack/postgres.log":          "database system",
	} {
		if !slices.ContainsFunc(a.search(value), func(found string) bool { return strings.HasPrefix(found, place) }) {
			t.Errorf("the search did not find %q in %s", value, place)
		}
	}
}

// A privacyAudit takes a site through its troubles, and keeps all that was stored or logged.
type privacyAudit struct {
	*site
	worker  server
	secrets []string
	runs    []string
	// kept holds the bytes to search, by where they were found.
	kept map[string][]byte
}

func (a *privacyAudit) loadWithFaultsAndARefusal() {
	a.t.Helper()
	refused, invalid := a.source[0].Values, a.source[1].Values
	school, email := refused["employing_school_urn"], invalid["email"]
	refused["employing_school_urn"], invalid["email"] = "999123", strings.Replace(email, "@", " at ", 1)
	a.secrets = append(a.secrets, invalid["email"])
	a.save()
	a.sandbox.FailNext(sandbox.FaultLostReply, sandbox.FaultErrorBefore, sandbox.FaultErrorAfter,
		sandbox.FaultTruncated, sandbox.FaultHTML, sandbox.FaultThrottle)
	a.requireChange(a.command(3, "run"), "refused_by_register")

	refused.Set("employing_school_urn", school)
	invalid["email"] = email
	a.save()
	a.command(0, "run")
}

func (a *privacyAudit) resolveAConflictAndApprove() {
	a.t.Helper()
	disputed := a.source[2]
	held := a.sandbox.Trainees()
	id := held[slices.IndexFunc(held, func(t sandbox.Trainee) bool { return t.Values["provider_trainee_id"] == disputed.SID })].ID
	a.must(a.sandbox.EditTrainee(id, record.Values{"last_name": "Quilltheirs"}))
	disputed.Values["last_name"] = "Quillours"
	a.secrets = append(a.secrets, "Quilltheirs", "Quillours")
	a.source[3].Placements = a.source[3].Placements[:1]
	a.source[4].Placements = a.source[4].Placements[:1]
	a.save()

	r := a.command(3, "run")
	a.requireChange(r, "conflict")
	a.command(3, "reject", r.Run, a.requireChange(r, "obsolete").ID)
	a.command(3, "approve", r.Run)
	a.command(0, "resolve", disputed.SID, "--ours")
	a.command(3, "approve", r.Run, a.requireChange(r, "obsolete").ID)
	a.must(sample.Check(a.source, a.sandbox.Trainees()))
}

// outlastFailingActivities keeps each failure while it is pending, since history has only the last.
func (a *privacyAudit) outlastFailingActivities() {
	a.t.Helper()
	a.amend(5)
	run := a.park()
	awaitFailure := func(kind string) {
		testenv.Eventually(a.t, "an activity to fail with "+kind, func() bool {
			described, err := run.client.DescribeWorkflowExecution(a.t.Context(), run.id, "")
			a.must(err)
			for _, pending := range described.GetPendingActivities() {
				if pending.GetLastFailure().GetApplicationFailureInfo().GetType() == kind {
					a.keep("pending failure "+kind, described)
					return true
				}
			}
			return false
		})
	}
	// PostgreSQL's error quotes the SID, as a broken constraint's would.
	ledger := a.connectTo("lodge")
	_, err := ledger.Exec(a.t.Context(), `
		CREATE FUNCTION lodge.refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'cannot store %', NEW; END $$;
		CREATE TRIGGER refuse BEFORE INSERT ON lodge.intents FOR EACH ROW EXECUTE FUNCTION lodge.refuse()`)
	a.must(err)
	run.signal("retry", nil)
	awaitFailure("database")

	// The write fails, and so does reading it back.
	a.sandbox.SetFaults(sandbox.Faults{ErrorBefore: 1, Reads: true})
	_, err = ledger.Exec(a.t.Context(), `DROP FUNCTION lodge.refuse CASCADE`)
	a.must(err)
	awaitFailure("outage")
	a.sandbox.SetFaults(sandbox.Faults{})
	run.awaitCompletion()
}

func (a *privacyAudit) replaceAnExpiredToken() {
	a.t.Helper()
	a.amend(6, 7, 8, 9)
	a.sandbox.SetFaults(sandbox.Faults{TokenExpiresAfter: 3})
	r := a.command(1, "run")
	if r.State != record.RunPaused {
		a.t.Fatalf("the run is %s, want it paused", r.State)
	}
	fresh := strings.ReplaceAll(token, "0123", "3210")
	a.secrets = append(a.secrets, fresh)
	a.sandbox.SetFaults(sandbox.Faults{})
	a.sandbox.SetToken(fresh)
	a.write("register.token", fresh)
	a.command(0, "retry", r.Run)
	a.checkInStep()
	a.write("register.token", token)
	a.sandbox.SetToken(token)
}

// failOnAnUnknownSID has a run refused for a reason that names a student.
func (a *privacyAudit) failOnAnUnknownSID() {
	a.t.Helper()
	const sid = "GEN00999999"
	a.secrets = append(a.secrets, sid)
	if r := a.command(2, "run", "--sid", sid); !strings.Contains(r.Message, sid) {
		a.t.Fatalf("got %+v, want a refusal that names the SID", r.Summary)
	}
}

// failOnAnUnreadableSource breaks the source under a run, as the command would refuse to start one.
func (a *privacyAudit) failOnAnUnreadableSource() *parkedRun {
	a.t.Helper()
	run := a.park()
	content, err := os.ReadFile(filepath.Join(a.dir, "trainees.csv"))
	a.must(err)
	_, withoutHeader, _ := strings.Cut(string(content), "\n")
	a.write("trainees.csv", withoutHeader)
	a.command(1, "run")
	run.signal("retry", nil)
	if err := run.client.GetWorkflow(a.t.Context(), run.id, "").Get(a.t.Context(), nil); err == nil {
		a.t.Fatal("the run did not fail")
	}
	a.save()
	return run
}

func (a *privacyAudit) amend(trainees ...int) {
	a.t.Helper()
	for _, i := range trainees {
		a.source[i].Values["email"] = "new." + a.source[i].Values["email"]
	}
	a.save()
}

func (a *privacyAudit) requireChange(r *report.Report, code record.Code) report.Change {
	a.t.Helper()
	i := slices.IndexFunc(r.Changes, func(c report.Change) bool { return c.Code == code })
	if i < 0 {
		a.t.Fatalf("no change has the code %s: %+v", code, r.Changes)
	}
	return r.Changes[i]
}

func (a *privacyAudit) park() *parkedRun {
	a.t.Helper()
	run := a.parkRun()
	run.connect(a.worker)
	a.runs = append(a.runs, run.id)
	return run
}

// command runs lodge and keeps its log, but not what it says to the person at the terminal.
func (a *privacyAudit) command(status int, args ...string) *report.Report {
	a.t.Helper()
	p := a.start(append(args, "--json", "--verbose")...).wait(status)
	for line := range strings.Lines(p.stderr.String()) {
		if !strings.HasPrefix(line, "lodge: ") && !strings.HasPrefix(line, "Took ours") {
			a.kept["lodge "+args[0]] = append(a.kept["lodge "+args[0]], line...)
		}
	}
	r := p.report()
	if r.Run != "" {
		a.runs = append(a.runs, r.Run)
	}
	return r
}

// keep stores a message in its wire form, where each payload's JSON stands as plain text.
func (a *privacyAudit) keep(place string, message proto.Message) {
	a.t.Helper()
	wire, err := proto.Marshal(message)
	a.must(err)
	a.kept[place] = append(a.kept[place], wire...)
}

// keepTemporal keeps every execution as Temporal's API shows it, and every row that it has stored.
func (a *privacyAudit) keepTemporal(run *parkedRun) {
	a.t.Helper()
	ctx := a.t.Context()
	var listed *workflowservice.ListWorkflowExecutionsResponse
	testenv.Eventually(a.t, "Temporal to list every run", func() bool {
		var err error
		listed, err = run.client.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{PageSize: 1000})
		a.must(err)
		missing := slices.Clone(a.runs)
		for _, info := range listed.GetExecutions() {
			missing = slices.DeleteFunc(missing, func(id string) bool { return id == info.GetExecution().GetWorkflowId() })
		}
		return len(missing) == 0
	})
	for _, info := range listed.GetExecutions() {
		id, execution := info.GetExecution().GetWorkflowId(), info.GetExecution().GetRunId()
		a.keep("visibility of "+id, info)
		described, err := run.client.DescribeWorkflowExecution(ctx, id, execution)
		a.must(err)
		a.keep("description of "+id, described)
		for events := run.client.GetWorkflowHistory(ctx, id, execution, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			event, err := events.Next()
			a.must(err)
			a.keep("history of "+id, event)
		}
	}

	for _, database := range []string{"temporal", "temporal_visibility"} {
		conn := a.connectTo(database)
		rows, _ := conn.Query(ctx, `SELECT tablename FROM pg_tables WHERE schemaname = 'public'`)
		tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
		a.must(err)
		for _, table := range tables {
			rows, _ := conn.Query(ctx, `SELECT * FROM `+pgx.Identifier{table}.Sanitize())
			raw, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) ([]byte, error) { return slices.Concat(row.RawValues()...), nil })
			a.must(err)
			a.kept["table "+database+"."+table] = slices.Concat(raw...)
		}
	}
}

func (a *privacyAudit) keepLogs() {
	a.t.Helper()
	a.kept["worker"] = []byte(a.worker.stdout.String() + a.worker.stderr.String())
	paths, err := filepath.Glob(filepath.Join(a.dir, ".lodge", "stack", "*.log*"))
	a.must(err)
	for _, path := range paths {
		a.kept["stack/"+filepath.Base(path)], err = os.ReadFile(path)
		a.must(err)
	}
}

func (a *privacyAudit) connectTo(database string) *pgx.Conn {
	a.t.Helper()
	conn, err := pgx.Connect(a.t.Context(), a.stackDatabaseURL(a.liveStack(0).PostgresPort, database))
	a.must(err)
	a.t.Cleanup(func() { conn.Close(a.t.Context()) })
	return conn
}

// search says where each of the values is, in any case.
func (a *privacyAudit) search(values ...string) (found []string) {
	for _, place := range slices.Sorted(maps.Keys(a.kept)) {
		content := bytes.ToLower(a.kept[place])
		for _, value := range values {
			if at := bytes.Index(content, bytes.ToLower([]byte(value))); at >= 0 {
				found = append(found, fmt.Sprintf("%s holds %q: %q", place, value, content[max(at-100, 0):min(at+100, len(content))]))
			}
		}
	}
	return found
}
