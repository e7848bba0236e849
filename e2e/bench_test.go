package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/testenv"
)

// Each benchmark checks its own results, so this shows that they work. It says nothing of speed.
func TestTheBenchmarksStillRun(t *testing.T) {
	t.Parallel()
	shared := filepath.Dir(testenv.Shared(t, "ispp"))
	output, err := exec.CommandContext(t.Context(), "go", "run", "../bench", "-tiny", "-seed", "1", "-lodge", binary, "-shared", shared).CombinedOutput()
	if err != nil || !strings.Contains(string(output), "| A full OAI-PMH harvest") {
		t.Errorf("%v\n%s", err, output)
	}
}
