// Package architecture tests which packages may import which.
package architecture

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/lodge/lodge/"

var (
	returns = []string{"internal/register", "internal/ispp"}
	// wiring may use a return. Every other package is the engine's, so a new one is held to the rule unasked.
	wiring   = []string{"cmd", "bench", "e2e", "examples"}
	temporal = []string{"workflows", "activities", "worker", "starter", "internal/embedded", "bench"}
)

func within(pkg string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(pkg+"/", root+"/") })
}

// violation says what is wrong with a direct import, if anything. An indirect one needs a direct one somewhere.
func violation(pkg, imported string) string {
	own, isOurs := strings.CutPrefix(imported, module)
	switch {
	case within(imported, "go.temporal.io", "github.com/temporalio") && !within(pkg, temporal...):
		return "only the Temporal layer may"
	// The aggregator's settings name its rules for duplicates, which are no part of the council's return.
	case pkg == "config" && own == "internal/ispp/match":
	case isOurs && !within(pkg, wiring...):
		for _, r := range returns {
			if within(own, r) && !within(pkg, r) {
				return "a return is used only by itself and by the commands"
			}
		}
	}
	return ""
}

func TestImports(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil || !strings.Contains(string(output), "\n"+module+"internal/engine ") {
		t.Fatalf("go list: %v\n%s", err, output)
	}
	for line := range strings.Lines(string(output)) {
		names := strings.Fields(line)
		for _, imported := range names[1:] {
			if why := violation(strings.TrimPrefix(names[0], module), imported); why != "" {
				t.Errorf("%s imports %s, but %s", names[0], imported, why)
			}
		}
	}
}

func TestTheRulesCanFail(t *testing.T) {
	for _, c := range [][2]string{
		{"internal/engine", module + "internal/register/plan"}, {"internal/console", module + "internal/ispp/provider"},
		{"internal/ispp/provider", module + "internal/register"}, {"config", module + "internal/ispp/provider"},
		{"internal/app", "go.temporal.io/sdk/client"}, {"cmd/lodge", "github.com/temporalio/ui-server/v2/server"},
	} {
		if violation(c[0], c[1]) == "" {
			t.Errorf("%s may import %s", c[0], c[1])
		}
	}
}
