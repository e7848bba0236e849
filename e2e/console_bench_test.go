package e2e

import (
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/registertest"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/web/webtest"
)

const benchTrainees = 20_000

// BenchmarkConsole times each page of `lodge serve` over HTTP, as the ledger goes through a year.
func BenchmarkConsole(b *testing.B) {
	w := registertest.New(b, 0)
	w.Source = sample.Generate(1, benchTrainees, period, sandbox.BuiltinSchools())
	s := newSite(b, 0, sandbox.Options{})
	s.env["LODGE_DATABASE_URL"], s.env["LODGE_REGISTER_URL"], s.env["LODGE_REGISTER_TOKEN"] = w.Pool.Config().ConnString(), w.Settings.URL, registertest.Token
	whole := record.Request{Period: period}
	var client *webtest.Client
	measure := func(stage string, pages ...[2]string) {
		// What autovacuum does within a minute of a run.
		_, err := w.Pool.Exec(b.Context(), `VACUUM ANALYZE`)
		w.Must(err)
		if client == nil {
			client, _ = webtest.SignIn(b, s.serve("serve").consoleLink)
		}
		for _, page := range pages {
			b.Run(stage+"/"+page[0], func(b *testing.B) { timePage(b, client, page[1]) })
		}
	}
	someone := w.Source[benchTrainees/2]
	everyday := func(run string) [][2]string {
		return [][2]string{
			{"overview", "/"}, {"runs", "/runs"}, {"run", "/runs/" + run}, {"review", "/review"}, {"problems", "/problems"},
			{"cause", "/cause?kind=error&entity=student&field=email&code=invalid_email"}, {"trainees", "/find"}, {"in-step", "/find?condition=in_step"},
			{"search", "/find?q=" + someone.Values["first_names"][:1]}, {"search-sid", "/find?q=" + someone.SID}, {"trainee", "/record?sid=" + someone.SID},
		}
	}

	w.Save()
	w.Must(w.Engine.Look(b.Context(), whole))
	measure("first-preview", [2]string{"plan", "/plan"}, [2]string{"overview", "/"}, [2]string{"trainees", "/find"})
	first := w.Drive(w.Start(whole)).ID
	measure("first-load", everyday(first)...)

	night := func(n int) string {
		for i := n * 40; i < (n+1)*40; i++ {
			w.Source[i].Values["email"] = "night" + strconv.Itoa(i) + "@example.org"
		}
		return w.Drive(w.Start(whole)).ID
	}
	repeatNight(w, night(0))
	for i := range 100 {
		w.Source[1000+i].Values["email"] = "nowhere"
		w.Source[2000+i].Placements = w.Source[2000+i].Placements[:1]
	}
	for _, held := range w.Sandbox.Trainees()[3000:3050] {
		w.Must(w.Sandbox.EditTrainee(held.ID, record.Values{"middle_names": "Edited"}))
	}
	last := night(1)
	_, err := w.Engine.Reports(b.Context(), period)
	w.Must(err)
	w.Must(w.Engine.Look(b.Context(), whole))
	measure("year", append(everyday(last), [][2]string{
		{"first-run", "/runs/" + first}, {"plan", "/plan"}, {"override", "/override?entity=student&field=nationality&sid=" + someone.SID},
		{"sign-off", "/reports"}, {"census", "/reports/census"}, {"performance", "/reports/performance"}, {"trns", "/reports/trns"}, {"census-later-rows", "/reports/census?headcounts=2"}, {"website", "/reports/website"},
	}...)...)

	// A broken export: every trainee is in error, and has lost a placement.
	for i := range w.Source {
		w.Source[i].Values["email"], w.Source[i].Placements = "nowhere", w.Source[i].Placements[:1]
	}
	measure("broken-export", everyday(w.Drive(w.Start(whole)).ID)...)
}

// repeatNight copies a run, with its changes and versions, to each of the 362 nights before, for other trainees each time.
func repeatNight(w *registertest.World, run string) {
	_, err := w.Pool.Exec(w.T.Context(), `
		WITH nights AS (SELECT n, 'night-' || n AS run FROM generate_series(1, 362) AS n),
		runs AS (
			INSERT INTO lodge.runs SELECT (jsonb_populate_record(r, jsonb_build_object('id', run, 'successor', r.id,
				'started_at', started_at - n * interval '1 day', 'finished_at', finished_at - n * interval '1 day'))).*
			FROM lodge.runs r, nights WHERE r.id = $1
		), changes AS (
			INSERT INTO lodge.changes OVERRIDING USER VALUE
			SELECT (jsonb_populate_record(c, jsonb_build_object('run_id', run, 'subject_id', subject_id + n * 40))).* FROM lodge.changes c, nights WHERE run_id = $1
		)
		INSERT INTO lodge.submitted OVERRIDING USER VALUE
		SELECT (jsonb_populate_record(v, jsonb_build_object('run_id', run, 'effective_date', effective_date - n))).*
		FROM lodge.changes c CROSS JOIN nights JOIN lodge.subjects s ON s.id = c.subject_id + n * 40
		JOIN lodge.submitted v ON (v.scope_id, v.sid, v.entity) = (s.scope_id, s.sid, c.entity) WHERE c.run_id = $1`, run)
	w.Must(err)
}

func timePage(b *testing.B, client *webtest.Client, path string) {
	var times []time.Duration
	for b.Loop() {
		began := time.Now()
		if reply := client.Get(path); reply.Status != http.StatusOK {
			b.Fatalf("%s gives %d", path, reply.Status)
		}
		times = append(times, time.Since(began))
	}
	slices.Sort(times)
	b.ReportMetric(times[(len(times)*95+99)/100-1].Seconds()*1000, "p95-ms")
}
