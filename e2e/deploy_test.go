package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/embedded/loopback"
	"github.com/lodge/lodge/internal/embedded/postgres"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/testenv"
	"github.com/lodge/lodge/internal/web/webtest"
)

type composeService struct {
	Image, Restart    string
	Profiles, Command []string
	Environment       map[string]string
	Healthcheck       struct{ Test []string }
	Ports             []struct {
		HostIP string `json:"host_ip"`
	}
}

type composeProject struct {
	Services map[string]composeService
	Configs  map[string]struct{ Content string }
}

var composePasswords = []string{"POSTGRES_PASSWORD=p1", "LODGE_DB_PASSWORD=p2", "TEMPORAL_DB_PASSWORD=p3", "ISPP_DB_PASSWORD=p4"}

// readCompose has Compose resolve the file, with only the variables given. That needs no Docker engine.
func readCompose(t *testing.T, variables ...string) (project composeProject, err error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "docker-compose"),
		"--file", "../docker-compose.yml", "--env-file", os.DevNull, "--profile", "*", "config", "--format", "json")
	var complaints strings.Builder
	cmd.Env, cmd.Stderr = append([]string{"HOME=" + t.TempDir()}, variables...), &complaints
	out, err := cmd.Output()
	if err != nil || complaints.Len() > 0 {
		return project, fmt.Errorf("docker-compose config: %s", &complaints)
	}
	return project, json.Unmarshal(out, &project)
}

var pinned = regexp.MustCompile(`:\d+\.\d+`)

func TestComposeIsPinnedPrivateAndHasNoDefaultPassword(t *testing.T) {
	for n, password := range composePasswords {
		name, _, _ := strings.Cut(password, "=")
		if _, err := readCompose(t, slices.Delete(slices.Clone(composePasswords), n, n+1)...); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("without %s: %v", name, err)
		}
	}
	project, err := readCompose(t, composePasswords...)
	if err != nil || len(project.Services) < 6 {
		t.Fatalf("%v: %+v", err, project)
	}
	for name, service := range project.Services {
		if service.Image != "" && !pinned.MatchString(service.Image) {
			t.Errorf("%s has the image %s", name, service.Image)
		}
		if service.Restart == "unless-stopped" && len(service.Healthcheck.Test) == 0 {
			t.Errorf("%s has no health check", name)
		}
		if optional := name == "sandbox" || name == "aggregator"; optional != (len(service.Profiles) > 0) {
			t.Errorf("%s has the profiles %v", name, service.Profiles)
		}
		for _, port := range service.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s is published on %q", name, port.HostIP)
			}
		}
	}

	// The other test runs these on loopback, where the rules for TLS are looser.
	s := newSite(t, 1, sandbox.Options{})
	for name, value := range project.Services["lodge"].Environment {
		t.Setenv(name, value)
	}
	settings, err := config.Load(filepath.Join(s.dir, "lodge.yaml"))
	s.must(err)
	if access, err := settings.Temporal.Access(); err != nil || access.TLS != nil {
		t.Errorf("Lodge would use TLS, which Compose's Temporal lacks: %v", err)
	}
	s.start(project.Services["sandbox"].Command...).wait(2)
}

// prepareAsCompose runs the file's SQL on a cluster whose superuser is called postgres, as in the image.
func prepareAsCompose(t *testing.T, project composeProject) (address string) {
	t.Helper()
	cluster := startCluster(t, "unused")
	address = loopback.Address(cluster.Port)
	superuser := "postgres://postgres:p1@" + address + "/postgres"
	execSQL(t, postgres.URL(cluster.Port, cluster.Password, postgres.MaintenanceDatabase), "CREATE ROLE postgres SUPERUSER LOGIN PASSWORD 'p1'")
	execSQL(t, superuser, "ALTER ROLE lodge RENAME TO founder")
	psql := exec.CommandContext(t.Context(), testenv.Program(t, "psql"), "--no-psqlrc", "--set", "ON_ERROR_STOP=1", superuser)
	psql.Stdin, psql.Env = strings.NewReader(project.Configs["databases"].Content), os.Environ()
	for name, value := range project.Services["postgres"].Environment {
		psql.Env = append(psql.Env, name+"="+value)
	}
	if out, err := psql.CombinedOutput(); err != nil {
		t.Fatalf("psql: %v\n%s", err, out)
	}
	return address
}

// Only the addresses are changed: each becomes one on loopback.
func TestComposesServicesStartByTheirOwnCommandsAndSettings(t *testing.T) {
	t.Parallel()
	variables := append([]string{"SANDBOX_TOKEN=" + token, "ISPP_URL=https://families.example.org"}, composePasswords...)
	project, err := readCompose(t, variables...)
	s := newSite(t, 2, sandbox.Options{})
	s.must(err)
	database, temporal := prepareAsCompose(t, project), s.useOutsideServers().server.temporalAddress
	local := regexp.MustCompile(`(0\.0\.0\.0|127\.0\.0\.1):\d+`)
	move := func(text string) string {
		return strings.NewReplacer("postgres:5432", database, "temporal:7233", temporal).Replace(local.ReplaceAllString(text, "127.0.0.1:0"))
	}
	start := func(service composeService, more map[string]string) *process {
		s.env = map[string]string{}
		for name, value := range service.Environment {
			s.env[name] = move(value)
		}
		maps.Copy(s.env, more)
		return s.start(strings.Fields(move(strings.Join(service.Command, " ")))...)
	}
	awaitHealthy := func(p *process, service composeService) {
		check, monitor := service.Healthcheck.Test, service.Command[slices.Index(service.Command, "--monitor")+1]
		_, port, _ := net.SplitHostPort(monitor)
		p.awaitProbe(strings.TrimPrefix(check[len(check)-1], "http://127.0.0.1:"+port), http.StatusOK, "ok")
	}

	awaitHealthy(start(project.Services["aggregator"], nil), project.Services["aggregator"])
	if _, err := pgx.Connect(t.Context(), "postgres://ispp:p4@"+database+"/lodge"); err == nil || !strings.Contains(err.Error(), "permission denied") {
		t.Errorf("the aggregator's role opens the ledger: %v", err)
	}

	own := map[string]string{"LODGE_REGISTER_URL": "http://" + start(project.Services["sandbox"], nil).printed("http://")}
	awaitHealthy(start(project.Services["lodge"], own), project.Services["lodge"])
	s.lodge(0, "run")
	s.checkNothingLeft()

	project, err = readCompose(t, append(variables, "LODGE_COMMAND=serve")...)
	s.must(err)
	provider := webtest.NewProvider(t).Settings
	maps.Copy(own, map[string]string{
		"LODGE_CONSOLE_URL": "https://lodge.example.org", "LODGE_CONSOLE_BEHIND_PROXY": "true",
		"LODGE_CONSOLE_OIDC_ISSUER": provider.Issuer, "LODGE_CONSOLE_OIDC_CLIENT_ID": provider.ClientID, "LODGE_CONSOLE_OIDC_APPROVERS": webtest.Approvers,
	})
	awaitHealthy(start(project.Services["lodge"], own), project.Services["lodge"])
}

func TestTheImageIsPinnedIsNotRootAndIsGivenAllItsSource(t *testing.T) {
	t.Parallel()
	dockerfile := projectFile(t, "Dockerfile")
	goVersion := regexp.MustCompile(`(?m)^go (\S+)`).FindStringSubmatch(projectFile(t, "go.mod"))[1]
	last := dockerfile[strings.LastIndex(dockerfile, "\nFROM "):]
	if !strings.Contains(dockerfile, "FROM golang:"+goVersion+" ") || !regexp.MustCompile(`(?s)^\nFROM \w+:\d+\.\d+\.\d+\n.*\nUSER [1-9]`).MatchString(last) {
		t.Errorf("want Go %s, a pinned base and a user who is not root:\n%s", goVersion, dockerfile)
	}
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.Dir}}{{end}}", "../cmd/lodge").Output()
	if err != nil || len(packages) == 0 {
		t.Fatalf("go list: %v", err)
	}
	for dir := range strings.Lines(string(packages)) {
		top, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(dir), testenv.ModuleRoot(t)+"/"), "/")
		if !strings.Contains(projectFile(t, ".dockerignore"), "\n!"+top+"\n") {
			t.Errorf(".dockerignore leaves out %s", dir)
		}
	}
}

func TestTheSystemdUnitIsValidAndItsCommandsWork(t *testing.T) {
	t.Parallel()
	s := newSite(t, 1, sandbox.Options{})
	unit := strings.NewReplacer("/usr/local/bin/lodge", binary, "127.0.0.1:9650", "127.0.0.1:0").Replace(projectFile(t, "deploy/lodge.service"))
	s.write("lodge.service", unit)
	s.must(os.Chmod(filepath.Join(s.dir, "lodge.service"), 0o644))
	// It only warns of a line that it would ignore.
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, "systemd-analyze"), "verify", filepath.Join(s.dir, "lodge.service")).CombinedOutput()
	if err != nil || strings.Contains(string(out), "lodge.service") {
		t.Errorf("systemd-analyze verify: %v\n%s", err, out)
	}

	command := func(key string) []string {
		return strings.Fields(regexp.MustCompile(`(?m)^` + key + `=\S+(.*)`).FindStringSubmatch(unit)[1])
	}
	service := s.start(command("ExecStart")...).awaitReady()
	_, secret, _ := strings.Cut(service.printed("Console: "), "secret=")
	service.signal(syscall.SIGTERM)
	if entries := service.wait(0).logged(); len(entries) == 0 || strings.Contains(service.stderr.String(), secret) {
		t.Errorf("the journal would have no log, or the console's secret: %s", &service.stderr)
	}
	if said := s.start(command("ExecStopPost")...).wait(0).stdout.String(); !strings.Contains(said, "has stopped") {
		t.Errorf("stopping the stack: %s", said)
	}
}
