package main

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sample"
)

// A page is named for the table, since its path varies.
type page struct{ name, path string }

// console times each page of `lodge serve` in three states of a year's ledger, and reports its worst.
// It reports apart the slowest page once a broken export has given everyone an error and a proposal.
func console(b *bench) {
	g := b.newGrowth(2_000, 20_000)
	for i, n := range g.sizes {
		o := b.newOfficer(n)
		o.year(func(p page, p95 time.Duration) { g.note("Console, "+p.name+", p95", i, result{took: p95}) })
		o.breakExport(func(_ page, p95 time.Duration) {
			g.note("Console, slowest page after a broken export, p95", i, result{took: p95})
		})
		b.cleanUp()
	}
	g.report()
}

// An officer is signed in to a university's console.
type officer struct {
	*university
	db     *pgx.Conn
	client *http.Client
	base   string
}

func (b *bench) newOfficer(n int) *officer {
	db, address := b.newDatabase()
	o := &officer{university: b.newUniversity(n, 0), db: db, client: &http.Client{Jar: get(cookiejar.New(nil))}}
	o.env = append(o.env, "LODGE_DATABASE_URL="+address)
	_, landed := o.open(http.MethodGet, o.serve("Console:", "serve"))
	o.base = strings.TrimSuffix(landed.String(), "/")
	return o
}

func (o *officer) open(method, address string) (body string, landed *url.URL) {
	response, err := o.client.Do(get(http.NewRequestWithContext(o.ctx, method, address, nil)))
	must(err)
	defer response.Body.Close()
	check(response.StatusCode == http.StatusOK, "%s gives %s", response.Request.URL.Path, response.Status)
	return string(get(io.ReadAll(response.Body))), response.Request.URL
}

// press asks for work in the background, and waits until the page that shows it has stopped polling.
func (o *officer) press(action, shown string) {
	o.open(http.MethodPost, o.base+action)
	for {
		if body, _ := o.open(http.MethodGet, o.base+shown); !strings.Contains(body, "data-poll") {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// A timing is told of each page's 95th percentile.
type timing func(page, time.Duration)

func (o *officer) visit(note timing, pages ...page) {
	get(o.db.Exec(o.ctx, `VACUUM ANALYZE`)) // as autovacuum does within a minute of a run
	for _, p := range pages {
		took := make([]time.Duration, o.sizes(40)[0])
		for i := range took {
			began := time.Now()
			o.open(http.MethodGet, o.base+p.path)
			took[i] = time.Since(began)
		}
		note(p, percentile95(took))
	}
}

func (o *officer) newRun() string { return o.run("run", "--json").report().Run }

func (o *officer) someone() *sample.Trainee { return &o.source[len(o.source)/2] }

func (o *officer) everyday(run string) []page {
	someone := o.someone()
	return []page{
		{"overview", "/"}, {"runs", "/runs"}, {"a run", "/runs/" + run}, {"review", "/review"}, {"problems", "/problems"},
		{"one cause", "/cause?kind=error&entity=student&field=email&code=invalid_email"},
		{"trainees", "/find"}, {"trainees", "/find?condition=in_step"},
		{"search", "/find?q=" + url.QueryEscape(string([]rune(someone.Values["first_names"])[:1]))}, {"search", "/find?q=" + someone.SID},
		{"a trainee", "/record?sid=" + someone.SID},
	}
}

// year takes the ledger from a first preview to sign-off, timing the pages on the way.
func (o *officer) year(note timing) {
	n := len(o.source)
	o.press("/plan", "/plan")
	o.visit(note, page{"preview", "/plan"}, page{"overview", "/"}, page{"trainees", "/find"})
	first := o.newRun()
	o.visit(note, o.everyday(first)...)

	nightly := max(n/500, 1)
	o.amend(nightly)
	get(o.db.Exec(o.ctx, repeatNight, o.newRun(), nightly, n))
	for i := range max(n/200, 1) {
		o.source[3*i].Values["email"] = "nowhere"
		o.source[3*i+1].Placements = o.source[3*i+1].Placements[:1]
	}
	for _, held := range o.sandbox.Trainees()[:max(n/400, 1)] {
		must(o.sandbox.EditTrainee(held.ID, record.Values{"middle_names": "Edited"}))
	}
	o.save()
	last := o.newRun()
	o.press("/reports", "/reports/census")
	o.press("/plan", "/plan")
	pages := append(o.everyday(last), page{"a run", "/runs/" + first}, page{"preview", "/plan"},
		page{"override", "/override?entity=student&field=nationality&sid=" + o.someone().SID})
	for _, report := range []string{"", "/census", "/census?headcounts=2", "/performance", "/trns", "/website"} {
		pages = append(pages, page{"sign-off", "/reports" + report})
	}
	o.visit(note, pages...)
}

func (o *officer) breakExport(note timing) {
	for i := range o.source {
		o.source[i].Values["email"], o.source[i].Placements = "nowhere", o.source[i].Placements[:1]
	}
	o.save()
	o.visit(note, o.everyday(o.newRun())...)
}

const copiedColumns = "id, entity, key, kind, part, state, fingerprint, approved, attempts, remote_id, fields, flags, code, message, problems"

// repeatNight copies run $1, with its $2 changes and their versions, to each of the 362 nights
// before, for others of the $3 trainees each time. Playing them would take half an hour.
const repeatNight = `
	WITH nights AS (SELECT n, 'night-' || n AS run FROM generate_series(1, 362) AS n),
	moved AS (
		SELECT n, run, c AS change, (subject_id + n * $2) % $3 + 1 AS subject_id FROM lodge.changes c, nights WHERE run_id = $1
	), runs AS (
		INSERT INTO lodge.runs SELECT (jsonb_populate_record(r, jsonb_build_object('id', run, 'successor', r.id,
			'started_at', started_at - n * interval '1 day', 'finished_at', finished_at - n * interval '1 day'))).*
		FROM lodge.runs r, nights WHERE r.id = $1
	), changes AS (
		INSERT INTO lodge.changes (run_id, subject_id, ` + copiedColumns + `)
		SELECT run, moved.subject_id, ` + copiedColumns + ` FROM moved, LATERAL (SELECT (change).*) AS c
	)
	INSERT INTO lodge.submitted OVERRIDING USER VALUE
	SELECT (jsonb_populate_record(v, jsonb_build_object('run_id', run, 'effective_date', effective_date - n))).*
	FROM moved JOIN lodge.subjects s ON s.id = moved.subject_id
	JOIN lodge.submitted v ON (v.scope_id, v.sid, v.entity) = (s.scope_id, s.sid, (change).entity)`
