package sample_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/rules"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/source"
)

var schools = sandbox.BuiltinSchools()

func write(t testing.TB, dir string, trainees []sample.Trainee) config.Source {
	t.Helper()
	if err := sample.WriteCSV(dir, trainees); err != nil {
		t.Fatal(err)
	}
	file := func(name string) source.Spec { return source.Spec{File: filepath.Join(dir, name)} }
	return config.Source{Trainees: file("trainees.csv"), Degrees: file("degrees.csv"), Placements: file("placements.csv")}
}

func extract(t testing.TB, src config.Source, period record.Period) []record.Record {
	t.Helper()
	got, err := fields.Extract(t.Context(), src, period)
	if err != nil || len(got.Notices) > 0 {
		t.Fatalf("Extract: error %v, notices %v", err, got.Notices)
	}
	return got.Records
}

func TestTraineesAreValidInAndAfterTheirPeriod(t *testing.T) {
	t.Parallel()
	for _, period := range []record.Period{2019, 2021, 2024, 2026, 2027, 2030} {
		records := extract(t, write(t, t.TempDir(), sample.Generate(1, 1500, period, schools)), period)
		for _, now := range []time.Time{period.Start(), period.End(), period.End().AddDate(8, 0, 0)} {
			fields.Validate(records, rules.Checker{Codes: rules.BuiltinCodeLists(), Now: now})
			for _, rec := range records {
				if len(rec.Problems) > 0 {
					t.Fatalf("period %s on %s: %v", period, now, rec.Problems)
				}
			}
		}
	}
}

func TestFilesReadBackAsGenerated(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "new")
	write(t, dir, sample.Generate(1, 500, 2026, schools))
	trainees := sample.Generate(2, 300, 2026, schools)

	var got, want []record.Values
	for _, rec := range extract(t, write(t, dir, trainees), 2026) {
		got = append(got, rec.Values)
	}
	for _, table := range fields.Schema {
		for _, trainee := range trainees {
			want = append(want, trainee.Records(table.Entity)...)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 3 {
		t.Errorf("directory holds %v, want only the three files", entries)
	}
}

func TestSeedFixesTheTrainees(t *testing.T) {
	t.Parallel()
	few := sample.Generate(7, 20, 2026, schools)
	if diff := cmp.Diff(few, sample.Generate(7, 40, 2026, schools)[:20]); diff != "" {
		t.Errorf("asking for more changed the first 20:\n%s", diff)
	}
	if cmp.Equal(few, sample.Generate(8, 20, 2026, schools)) {
		t.Error("another seed gave the same trainees")
	}
}

func TestNoTwoTraineesLookAlike(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	for _, trainee := range sample.Generate(1, 100_000, 2026, schools) {
		v := trainee.Values
		for _, mark := range []string{trainee.SID, v["hesa_id"], v["email"], strings.ToLower(v["last_name"]) + v["date_of_birth"]} {
			if seen[mark] {
				t.Fatalf("two trainees share %s", mark)
			}
			seen[mark] = true
		}
	}
}

func TestTraineesAreAMixWithWhatTheirRouteNeeds(t *testing.T) {
	t.Parallel()
	routes, methods := map[string]bool{}, map[string]bool{}
	for _, trainee := range sample.Generate(1, 500, 2026, schools) {
		v, placements := trainee.Values, trainee.Placements
		routes[v["training_route"]], methods[v["funding_method"]] = true, true
		if rules.NeedsDegree(v["training_route"]) != (trainee.Degree != nil) {
			t.Errorf("route %s has degree %v", v["training_route"], trainee.Degree)
		}
		if len(placements) != 2 || placements[0]["urn"] == placements[1]["urn"] ||
			!record.Period(2026).Contains(placements[0]["start_date"]) || !record.Period(2026).Contains(placements[1]["start_date"]) {
			t.Errorf("placements = %v, want two in the period at different schools", placements)
		}
		if !strings.HasPrefix(trainee.SID, "GEN") || !strings.HasSuffix(v["email"], "@example.org") {
			t.Errorf("%s, %s is not marked as generated", trainee.SID, v["email"])
		}
	}
	if len(routes) < 5 || len(methods) < 3 {
		t.Errorf("routes %v and funding methods %v are not a mix", routes, methods)
	}
}

func TestFewSchoolsGiveFewPlacements(t *testing.T) {
	t.Parallel()
	for n := range 2 {
		if got := sample.Generate(1, 30, 2026, schools[:n])[29].Placements; len(got) != n {
			t.Errorf("%d schools gave placements %v", n, got)
		}
	}
}

func BenchmarkExtract100000(b *testing.B) {
	src := write(b, b.TempDir(), sample.Generate(1, 100_000, 2026, schools))
	for b.Loop() {
		extract(b, src, 2026)
	}
}

func BenchmarkValidate100000(b *testing.B) {
	records := extract(b, write(b, b.TempDir(), sample.Generate(1, 100_000, 2026, schools)), 2026)
	for b.Loop() {
		fields.Validate(records, rules.Checker{Codes: rules.BuiltinCodeLists(), Now: record.Period(2026).End()})
	}
}
