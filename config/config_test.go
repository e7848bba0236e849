package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/source"
)

const minimal = `institution: example-university
register:
  url: http://127.0.0.1:8600/api/v2026.1
  source:
    trainees: {file: trainees.csv}
`

// isolate moves to a new directory, and hides any settings in the developer's own environment.
func isolate(t *testing.T) string {
	t.Helper()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "LODGE_") {
			t.Setenv(name, "")
		}
	}
	dir := t.TempDir()
	t.Chdir(dir)
	return dir
}

func save(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustLoad(t *testing.T, path string) *config.Config {
	t.Helper()
	c, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func wantRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("error = %v, want one line with %q and no secret", err, want)
	}
}

func TestDefaultsAndPathsStartAtTheFile(t *testing.T) {
	isolate(t)
	dir := t.TempDir()
	want := &config.Config{Institution: "example-university", DataDir: filepath.Join(dir, ".lodge"), Register: config.Register{
		URL: "http://127.0.0.1:8600/api/v2026.1", TokenFile: filepath.Join(dir, "register.token"),
		Institution: "example-university", RateLimit: 100, Timeout: 30 * time.Second, Settle: 2 * time.Minute,
		Source: config.Source{Trainees: source.Spec{File: filepath.Join(dir, "trainees.csv")}},
	}}
	want.Temporal.Namespace = "default"
	want.ISPP = config.ISPP{Institution: want.Institution, PasswordFile: filepath.Join(dir, "ispp.password"), Timeout: 30 * time.Second, Settle: 2 * time.Minute}
	want.KeepExtractsDays, want.Schedule.MaxSourceAge, want.Register.TRNPoll = 30, 72*time.Hour, 5*time.Minute
	want.Console = config.Site{Section: "console", Listen: "127.0.0.1:8650", OIDC: config.OIDC{RolesClaim: "groups"}}
	want.Register.MassDelete.Count, want.Register.MassDelete.Percent = 10, 10
	for _, content := range []string{minimal, "\ufeff" + strings.ReplaceAll(minimal, "\n", "\r\n"), "---\n" + minimal + "database:\ntemporal: {address: ''}\n---\n"} {
		if diff := cmp.Diff(want, mustLoad(t, save(t, filepath.Join(dir, "other.conf"), content)), cmpopts.IgnoreTypes(config.File{}, config.Aggregator{})); diff != "" {
			t.Error(diff)
		}
	}
}

func TestValuesAreReadAsTyped(t *testing.T) {
	isolate(t)
	save(t, "lodge.yaml", strings.Replace(minimal, "example-university", "0110", 1)+"  rate_limit: 0\n  settle: 0s\n")
	if c := mustLoad(t, ""); c.Institution != "0110" || c.Register.RateLimit != 0 || c.Register.Settle != 0 {
		t.Errorf("got %+v, want institution 0110, no rate limit and no settling time", c)
	}
}

func TestEnvironmentOverridesTheFile(t *testing.T) {
	isolate(t)
	save(t, "lodge.yaml", minimal+"  mass_delete: {percent: 50}\n")
	const query = "select 'a@b', \"@c\" from t /* @d */ where tags @> '{}' and day between @period_start and @period_end -- @e"
	t.Setenv("LODGE_REGISTER_MASS_DELETE_PERCENT", "2.5")
	t.Setenv("LODGE_REGISTER_URL", "https://Register.example/api/v2026.1/")
	t.Setenv("LODGE_REGISTER_SOURCE_URL", "postgres://reader@records.example/students?sslmode=verify-full")
	t.Setenv("LODGE_REGISTER_SOURCE_TRAINEES_QUERY", query)
	r := mustLoad(t, "").Register
	if r.MassDelete.Percent != 2.5 || r.URL != "https://register.example/api/v2026.1" || r.Source.Trainees != (source.Spec{Query: query}) {
		t.Errorf("got %+v", r)
	}
	t.Setenv("LODGE_REGISTER_TIMEOUT", "30")
	_, err := config.Load("")
	wantRefusal(t, err, "register.timeout (set by LODGE_REGISTER_TIMEOUT) must be a duration")
}

func TestOnlyTheDefaultFileMayBeMissing(t *testing.T) {
	dir := isolate(t)
	_, err := config.Load("")
	wantRefusal(t, err, "there is no lodge.yaml in "+dir)

	t.Setenv("LODGE_INSTITUTION", "u")
	t.Setenv("LODGE_REGISTER_URL", "http://[::1]:8600/api/v2026.1")
	t.Setenv("LODGE_REGISTER_SOURCE_TRAINEES_FILE", "t-{period}.csv")
	if got, want := mustLoad(t, "").Register.Source.Trainees.File, filepath.Join(dir, "t-{period}.csv"); got != want {
		t.Errorf("trainees file = %s, want %s", got, want)
	}
	_, err = config.Load("lodge.yaml")
	wantRefusal(t, err, "lodge.yaml does not exist")
}

func TestWrongSettingsGetOneSentence(t *testing.T) {
	isolate(t)
	withURL := func(url string) string { return strings.Replace(minimal, "http://127.0.0.1:8600/api/v2026.1", url, 1) }
	for _, c := range []struct{ content, want string }{
		{"", "institution is not set"},
		{withURL(`""`), "register.url is not set"},
		{strings.Replace(minimal, "{file: trainees.csv}", "", 1), "register.source.trainees.file is not set"},
		{"- a\n", "the file must hold settings"},
		{"a: [\n", "is not valid YAML"},
		{minimal + "---\ndata_dir: x\n", "more than one YAML document"},
		{minimal + "institution: again\n", "line 6: institution is set twice"},
		{minimal + "  ratelimit: 5\n", "line 6: register.ratelimit is not a setting: the nearest is register.rate_limit"},
		{minimal + "    placement: {}\n", "the nearest is register.source.placements"},
		{minimal + "timeout: 5s\n", "the nearest is register.timeout"},
		{minimal + "  token: hunter2\n", "put the token in the file"},
		{minimal + "database: postgres://u:hunter2@h/d\n", "database must hold settings as key: value pairs, and its keys are url, password_file, tls"},
		{minimal + "database: {url:postgres://u:hunter2@h/d}\n", "a colon and a space"},
		{minimal + "database: {url: 'postgres://u:hunter2@h:port/d'}\n", "database.url must be a PostgreSQL URL"},
		{minimal + "data_dir: [a]\n", "data_dir must be a single value"},
		{minimal + "data_dir: ~/lodge\n", "data_dir starts with ~"},
		{minimal + "temporal: {address: 'http://temporal.example'}\n", "temporal.address must be a host and port"},
		{minimal + "  timeout: 30\n", "register.timeout must be a duration of 1ms or more with its unit"},
		{minimal + "  timeout: 0s\n", "register.timeout must be a duration"},
		{minimal + "  settle: 0\n", "register.settle must be a duration"},
		{minimal + "  rate_limit: -1\n", "register.rate_limit must be a whole number"},
		{minimal + "  mass_delete: {count: 1.5}\n", "register.mass_delete.count must be a whole number"},
		{minimal + "  mass_delete: {percent: NaN}\n", "register.mass_delete.percent must be a number from 0 to 100"},
		{minimal + "    degrees: {file: 'd-{year}.csv'}\n", "holds {year}"},
		{minimal + "    degrees: {file: d.csv, query: select 1}\n", "register.source.degrees has both"},
		{minimal + "    degrees: {query: select 1}\n", "set register.source.url"},
		{minimal + "    degrees: {query: 'select @Period_Start'}\n", "register.source.degrees.query uses @Period_Start"},
		{withURL("register.example/api"), "register.url must be an https URL"},
		{withURL("http://register.example/api"), "register.url must use https"},
		{withURL("http://127.0.0.1.example/api"), "register.url must use https"},
		{withURL("https://u:hunter2@register.example/api"), "must not hold a user name or password"},
		{withURL("https://register.example/api?token=hunter2"), "no ? or # part"},
	} {
		_, err := config.Load(save(t, "lodge.yaml", c.content))
		wantRefusal(t, err, c.want)
	}
}

func TestTokenIsReadAfresh(t *testing.T) {
	register := config.Register{TokenFile: filepath.Join(isolate(t), "register.token")}
	_, err := register.Token()
	wantRefusal(t, err, "there is no Register token")

	for content, want := range map[string]string{"a": "a", "\ufeff b\r\n": "b", "\xff\xfec\x00\r\x00\n\x00": "c", "Bearer d\n": "d"} {
		save(t, register.TokenFile, content)
		if got, err := register.Token(); got != want || err != nil {
			t.Errorf("file %q gave %q, %v; want %q", content, got, err, want)
		}
	}
	for content, want := range map[string]string{
		"\n": "is empty", "hunter2\nmore": "cannot carry", "“hunter2”": "cannot carry", strings.Repeat("hunter2", 1000): "too long",
	} {
		save(t, register.TokenFile, content)
		_, err := register.Token()
		wantRefusal(t, err, want)
	}

	t.Setenv(config.TokenVariable, "e\n")
	if got, err := register.Token(); got != "e" || err != nil {
		t.Errorf("with the variable set, got %q, %v; want e", got, err)
	}
}
