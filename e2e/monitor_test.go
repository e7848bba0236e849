package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/ispp/aggregator"
	isppsample "github.com/lodge/lodge/internal/ispp/sample"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/testenv"
)

// probe asks a process that was given --monitor.
func (p *process) probe(path string) (status int, body string) {
	p.t.Helper()
	response, err := http.Get(p.printed("Monitor: ") + path)
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		p.t.Fatal(err)
	}
	return response.StatusCode, string(content)
}

func (p *process) awaitProbe(path string, status int, says string) {
	p.t.Helper()
	testenv.Eventually(p.t, path+" to say "+says, func() bool {
		got, body := p.probe(path)
		return got == status && strings.TrimSpace(body) == says
	})
}

func (p *process) awaitReady() *process {
	p.t.Helper()
	p.awaitProbe("/readyz", http.StatusOK, "ok")
	return p
}

// metrics are in Prometheus's text format.
type metrics string

func (p *process) scrape() metrics {
	p.t.Helper()
	status, body := p.probe("/metrics")
	if status != http.StatusOK {
		p.t.Fatalf("/metrics gives %d: %s", status, body)
	}
	return metrics(body)
}

func (m metrics) value(t testing.TB, series string) float64 {
	t.Helper()
	_, rest, _ := strings.Cut(string(m), "\n"+series+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		t.Fatalf("there is no %s in:\n%s", series, strings.Join(regexp.MustCompile(`(?m)^(lodge|ispp)_.*`).FindAllString(string(m), -1), "\n"))
	}
	return value
}

func (m metrics) want(t testing.TB, series string, want float64) {
	t.Helper()
	if got := m.value(t, series); got != want {
		t.Errorf("%s is %v, want %v", series, got, want)
	}
}

// checkAgainstRulesAndDocs checks that the alerts name only metrics that are served, that the docs
// name exactly those, and that promtool finds no fault with them.
func (m metrics) checkAgainstRulesAndDocs(t *testing.T, prefix string) {
	t.Helper()
	names := func(text, before string) (found []string) {
		for _, match := range regexp.MustCompile(before+`(`+prefix+`\w+)`).FindAllStringSubmatch(text, -1) {
			found = append(found, match[1])
		}
		return slices.Compact(slices.Sorted(slices.Values(found)))
	}
	served := names(string(m), "# TYPE ")
	alerted := names(projectFile(t, "deploy/alerts.yml"), "")
	if len(alerted) == 0 || slices.ContainsFunc(alerted, func(name string) bool { return !slices.Contains(served, name) }) {
		t.Errorf("the alerts name %v, but these are served: %v", alerted, served)
	}
	if documented := names(projectFile(t, "docs/monitoring.md"), "\n\\| `"); !slices.Equal(documented, served) {
		t.Errorf("the docs list %v, but these are served: %v", documented, served)
	}
	t.Run("promtool", func(t *testing.T) {
		lint := exec.CommandContext(t.Context(), testenv.Tool(t, "promtool"), "check", "metrics")
		lint.Stdin = strings.NewReader(string(m))
		if out, err := lint.CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, out)
		}
	})
}

func projectFile(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(testenv.ModuleRoot(t), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

type logEntry struct{ Level, Msg, Institution, Return, Run, State, Code string }

// logged decodes standard error, every line of which must be JSON.
func (p *process) logged() (entries []logEntry) {
	p.t.Helper()
	for line := range strings.Lines(p.stderr.String()) {
		var entry logEntry
		if err := json.Unmarshal([]byte(line), &entry); err != nil {
			p.t.Fatalf("the log has the line %q: %v", line, err)
		}
		entries = append(entries, entry)
	}
	return entries
}

func execSQL(t testing.TB, url, sql string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if _, err := conn.Exec(t.Context(), sql); err != nil {
		t.Fatal(err)
	}
}

func TestAWorkersMetricsHealthAndLogFollowItsRuns(t *testing.T) {
	t.Parallel()
	i := newInstitution(t, "northgate", 3)
	o := i.useOutsideServers()
	gate := newTemporalGate(t, o.server.temporalAddress)
	gate.StartTLS()
	i.write("ca.pem", certificatePEM(gate.Certificate().Raw))
	i.env["LODGE_TEMPORAL_ADDRESS"], i.env["LODGE_TEMPORAL_TLS_CA_FILE"] = gate.Listener.Addr().String(), "ca.pem"
	const whole = `{institution="north",return="register"}`
	ofPeriod := `{institution="north",period="` + period.String() + `",return="register"}`

	began := time.Now().Unix()
	i.source[2].Values["email"] = "nowhere"
	i.save()
	i.lodge(3, "run")
	i.obsoleteLastPlacements(0, 1)
	// What happened before it started is not lost to it.
	worker := startWorker(i).awaitReady()
	if at := worker.scrape().value(t, "lodge_last_success_timestamp_seconds"+ofPeriod); at < float64(began) || at > float64(time.Now().Unix()) {
		t.Errorf("the last success was at %v, want one since %v", at, began)
	}
	waiting := i.startNight()
	o.awaitRest(waiting, "awaiting_approval")
	served := worker.scrape()
	served.want(t, "lodge_proposals_waiting"+whole, 2)
	served.want(t, "lodge_latest_run_failed"+ofPeriod, 0)
	served.want(t, `lodge_unfinished_runs{institution="north",return="register",state="awaiting_approval"}`, 1)
	served.want(t, `lodge_records{institution="north",period="`+period.String()+`",return="register",status="error"}`, 1)
	served.checkAgainstRulesAndDocs(t, "lodge_")

	i.must(os.Remove(filepath.Join(i.dir, "trainees.csv")))
	failed := i.startNight()
	i.awaitState(failed, record.RunFailed)
	testenv.Eventually(t, "the failure to be logged", func() bool {
		return slices.ContainsFunc(worker.logged(), func(e logEntry) bool { return e.Level == "ERROR" && e.Msg == "run stopped" && e.Run == failed })
	})
	worker.scrape().want(t, "lodge_latest_run_failed"+ofPeriod, 1)

	want := logEntry{Level: "INFO", Msg: "run stopped", Institution: "north", Return: "register", Run: waiting, State: "awaiting_approval"}
	if entries := worker.logged(); !slices.Contains(entries, want) {
		t.Errorf("the log has %+v, want %+v", entries, want)
	}
	for _, private := range []string{i.mark, i.source[0].SID, token} {
		if strings.Contains(string(served)+worker.stderr.String(), private) {
			t.Errorf("the metrics or the log hold %s", private)
		}
	}

	gate.down.Store(true)
	worker.awaitProbe("/readyz", http.StatusServiceUnavailable, "north, register: temporal cannot be used")
	worker.awaitProbe("/healthz", http.StatusOK, "ok")
	served = worker.scrape()
	served.want(t, `lodge_up{institution="north",return="register",service="temporal"}`, 0)
	served.want(t, "lodge_proposals_waiting"+whole, 2)
	gate.down.Store(false)
	worker.awaitReady()

	// A newer Lodge migrates the database: this one stops, and will not start again.
	execSQL(t, i.env["LODGE_DATABASE_URL"], `INSERT INTO public.lodge_migrations (version_id, is_applied) VALUES (9999, true)`)
	for _, p := range []*process{worker.wait(1), startWorker(i).wait(1), i.start("status").wait(1)} {
		if !strings.Contains(p.stderr.String(), "a newer Lodge has used the database") {
			t.Errorf("lodge %v says %s", p.cmd.Args[1:], &p.stderr)
		}
	}
}

func TestTheAggregatorHasItsOwnMetricsAndHealth(t *testing.T) {
	t.Parallel()
	database := testenv.Database(t)
	o := &helpdesk{site: &site{t: t, dir: testenv.Dir(t), env: map[string]string{"LODGE_DATABASE_URL": database}}}
	o.ispp(2, "give a host and port", "serve", "--listen", "127.0.0.1:0", "--monitor", "9650")
	devon := aggregator.Credentials{User: "Devon", Password: o.secret("source", "add", "Devon")}
	torbay := aggregator.Credentials{User: "Torbay", Password: o.secret("source", "add", "Torbay")}
	o.key = o.secret("key", "add", "parents")
	server, c := o.serveAggregator("--monitor", "127.0.0.1:0", "--log-format", "json")
	server.awaitReady()

	nursery := isppsample.New(1, []isppsample.Place{{Postcode: "EX1 1AA"}}).ECD(0)
	c.Upload(devon, nursery, aggregator.Created)
	c.Upload(torbay, nursery, aggregator.Duplicate)
	c.Search("EX1")
	c.Get("/no/such/EX1")
	if reply := c.Get("/metrics"); reply.Status != http.StatusNotFound {
		t.Errorf("the public site answers /metrics with %d", reply.Status)
	}
	served := server.scrape()
	served.want(t, `ispp_records{source="Devon",state="indexed"}`, 1)
	served.want(t, `ispp_records{source="Torbay",state="duplicate"}`, 1)
	served.want(t, `ispp_duplicates_waiting`, 1)
	served.want(t, `ispp_uploads_total{status="DUPLICATE"}`, 1)
	served.want(t, `ispp_requests_total{code="200",route="POST /dpp/provider/upload"}`, 2)
	served.checkAgainstRulesAndDocs(t, "ispp_")
	if strings.Contains(string(served), "EX1") || strings.Contains(string(served), o.key) {
		t.Errorf("the metrics hold a search or a key:\n%s", served)
	}
	if entries := server.logged(); len(entries) == 0 || entries[0].Level != "WARN" {
		t.Errorf("the log has %+v, want a warning that the gazetteer is empty", entries)
	}

	// With no tables to read, there are no figures, where zeros would mislead.
	execSQL(t, database, `ALTER SCHEMA ispp RENAME TO away; ALTER TABLE ispp_migrations RENAME TO away`)
	server.awaitProbe("/readyz", http.StatusServiceUnavailable, "aggregator: database cannot be used")
	served = server.scrape()
	if served.want(t, `ispp_up{service="database"}`, 0); strings.Contains(string(served), "ispp_records") {
		t.Error("records are counted without the database")
	}
	execSQL(t, database, `ALTER SCHEMA away RENAME TO ispp; ALTER TABLE away RENAME TO ispp_migrations`)
	server.awaitReady()
	execSQL(t, database, `INSERT INTO ispp_migrations (version_id, is_applied) VALUES (9999, true)`)
	server.wait(1)
}

func TestTheAlertsFireWhenTheyShould(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"check", "rules", "../deploy/alerts.yml"}, {"test", "rules", "../deploy/alerts_test.yml"}} {
		if out, err := exec.CommandContext(t.Context(), testenv.Tool(t, "promtool"), args...).CombinedOutput(); err != nil {
			t.Errorf("promtool %v: %v\n%s", args, err, out)
		}
	}
}
