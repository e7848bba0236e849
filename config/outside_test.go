package config_test

import (
	"strings"
	"testing"

	"github.com/lodge/lodge/config"
)

func TestUnsafeOrIncompleteSettingsForOutsideServersAreRefused(t *testing.T) {
	isolate(t)
	save(t, "secret", "hunter2\n")
	const database = "database: {url: 'postgres://u:hunter2@"
	for _, c := range [][2]string{
		{database + "db.example/d'}", "database.url names another machine"},
		{database + "localhost,db.example/d?sslmode=allow'}", "database.url names another machine"},
		{"    url: postgres://u:hunter2@db.example/d", "register.source.url names another machine"},
		{database + "localhost/d', tls: {ca_file: absent}}", "read database.tls.ca_file"},
		{database + "localhost/d', tls: {ca_file: secret}}", "database.tls.ca_file holds no certificate"},
		{database + "localhost/d', tls: {key_file: secret}}", "database.tls needs both"},
		{database + "localhost/d', password_file: absent}", "there is no database password"},
		{"database: {url: 'host=localhost', password_file: secret}", "database.url must be a PostgreSQL URL"},
		{"database: {password_file: secret}", "set database.url"},
		{"database: {password: hunter2}", "database.password_file, or in LODGE_DATABASE_PASSWORD"},
		{"temporal: {api_key: hunter2}", "temporal.api_key_file, or in LODGE_TEMPORAL_API_KEY"},
		{"temporal: {api_key_file: secret}", "set temporal.address"},
		{"temporal: {address: 't.example:7233', api_key_file: absent}", "there is no Temporal API key"},
		{"temporal: {address: 't.example:7233', api_key_file: secret, tls: {enabled: false}}", "unencrypted"},
		{"temporal: {address: 't.example:7233', tls: {enabled: false, server_name: t}}", "has other settings"},
		{"temporal: {address: 't.example:7233', tls: {cert_file: secret, key_file: secret}}", "read temporal.tls.cert_file"},
	} {
		_, err := config.Load(save(t, "lodge.yaml", minimal+c[0]+"\n"))
		wantRefusal(t, err, c[1])
	}
}

func TestTemporalHasTLSUnlessItIsOnThisMachineOrTurnedOff(t *testing.T) {
	isolate(t)
	save(t, "secret", "hunter2\n")
	for settings, want := range map[string]bool{
		"{}": false, "{address: 'localhost:7233'}": false, "{address: 't.example:7233', tls: {enabled: false}}": false,
		"{address: 't.example:7233'}": true, "{address: 'localhost:7233', api_key_file: secret}": true, "{address: 'localhost:7233', tls: {enabled: true}}": true,
	} {
		access, err := mustLoad(t, save(t, "lodge.yaml", minimal+"temporal: "+settings+"\n")).Temporal.Access()
		if err != nil || (access.TLS != nil) != want {
			t.Errorf("%s: TLS is %t, with error %v", settings, access.TLS != nil, err)
		}
	}
}

func TestOneProcessKeepsInstitutionsApart(t *testing.T) {
	isolate(t)
	north := mustLoad(t, save(t, "north.yaml", minimal))
	renamed := strings.Replace(minimal, "example-university", "south", 1)
	wantRefusal(t, config.CheckApart([]*config.Config{north, north}), "are both for example-university")
	wantRefusal(t, config.CheckApart([]*config.Config{north, mustLoad(t, save(t, "south.yaml", renamed))}), "its own register.token_file")

	renamed += "  token_file: south.token\n"
	wantRefusal(t, config.CheckApart([]*config.Config{north, mustLoad(t, save(t, "south.yaml", renamed))}), "read the same trainees")
	onASheet := strings.Replace(renamed, "trainees.csv", "trainees.csv, sheet: trainees", 1)
	wantRefusal(t, config.CheckApart([]*config.Config{north, mustLoad(t, save(t, "south.yaml", onASheet))}), "read the same trainees")
	querying := func(name, settings, user string) *config.Config {
		return mustLoad(t, save(t, name, strings.Replace(settings, "{file: trainees.csv}", "{query: select 1}\n    url: postgres://"+user+"@localhost/records", 1)))
	}
	wantRefusal(t, config.CheckApart([]*config.Config{querying("n.yaml", minimal, "all"), querying("s.yaml", renamed, "all")}), "read the same trainees")
	if err := config.CheckApart([]*config.Config{querying("n.yaml", minimal, "north"), querying("s.yaml", renamed, "south")}); err != nil {
		t.Error(err)
	}

	both := []*config.Config{north, mustLoad(t, save(t, "south.yaml", strings.Replace(renamed, "trainees.csv", "south.csv", 1)))}
	t.Setenv("LODGE_REGISTER_RATE_LIMIT", "50")
	if err := config.CheckApart(both); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"LODGE_REGISTER_TOKEN", "LODGE_REGISTER_SOURCE_URL", "LODGE_REGISTER_WRITE_BACK_URL", "LODGE_ISPP_PASSWORD", "LODGE_NOTIFY_WEBHOOK"} {
		t.Setenv(name, "hunter2")
		wantRefusal(t, config.CheckApart(both), name+" would apply to both")
		if err := config.CheckApart(both[:1]); err != nil {
			t.Error(err)
		}
		t.Setenv(name, "")
	}
}
