package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/report"
)

const token = "bench"

var period = record.PeriodOf(time.Now())

// A university has generated trainees in CSV files, the embedded stack, and a sandbox of its own.
type university struct {
	*folder
	source  []sample.Trainee
	sandbox *sandbox.Server
	api     string
	random  *rand.Rand
}

// newUniversity gives each of n trainees a degree, and two placements at known schools.
func (b *bench) newUniversity(n, rateLimit int) *university {
	u := &university{folder: b.newFolder(), random: rand.New(rand.NewPCG(b.seed, 0))} //nolint:gosec // Repeatable by design.
	generated := sample.Generate(b.seed, 2*n+20, period, sandbox.BuiltinSchools())
	u.source = slices.Clone(slices.DeleteFunc(generated, func(t sample.Trainee) bool { return t.Degree == nil })[:n])
	u.sandbox = sandbox.New(sandbox.Options{Token: token, RateLimit: rateLimit})
	server := httptest.NewServer(u.sandbox)
	b.later(server.Close)
	u.api = server.URL + sandbox.BasePath
	u.write("register.token", token)
	u.write("lodge.yaml", fmt.Sprintf(`institution: bench
register:
  url: %s
  rate_limit: %d
  source: {trainees: {file: trainees.csv}, degrees: {file: degrees.csv}, placements: {file: placements.csv}}
`, u.api, rateLimit))
	u.save()
	return u
}

func (f *folder) write(name, content string) {
	must(os.WriteFile(filepath.Join(f.dir, name), []byte(content), 0o600))
}

func (u *university) save() { must(sample.WriteCSV(u.dir, u.source)) }

// amend changes the email of n trainees.
func (u *university) amend(n int) {
	for _, i := range u.random.Perm(len(u.source))[:n] {
		u.source[i].Values["email"] = fmt.Sprintf("t%d@example.org", u.random.Uint64())
	}
	u.save()
}

func (u *university) checkInStep() { must(sample.Check(u.source, u.sandbox.Trainees())) }

// requests counts what Register is sent while do runs.
func (u *university) requests(do func()) int {
	total := func() int {
		reads, writes, throttled := u.sandbox.Counts()
		return reads + writes + throttled
	}
	before := total()
	do()
	return total() - before
}

func (r result) report() (decoded report.Report) {
	must(json.Unmarshal(r.output, &decoded))
	return decoded
}

// payload is a record as Register takes it.
func payload(values record.Values) []byte {
	data := values.Clone()
	delete(data, "start_date")
	return get(json.Marshal(map[string]record.Values{"data": data}))
}

// withDegree is a trainee as Register takes them: it makes no postgraduate without their degree.
func withDegree(t sample.Trainee) []byte {
	data := map[string]any{"degrees_attributes": []record.Values{t.Degree}}
	for field, value := range t.Values {
		data[field] = value
	}
	return get(json.Marshal(map[string]any{"data": data}))
}
