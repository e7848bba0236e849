package embedded

import (
	"fmt"
	"strings"
	"testing"
)

func TestALogKeepsItsNewestEntriesWithinItsLimit(t *testing.T) {
	t.Parallel()
	dir, err := makeDirectory(t.TempDir())
	must(t, err)
	defer dir.Close()
	const entrySize, entries = 1024, 5 * logLimit / 2 / 1024
	log := &logFile{dir: dir, name: hostLog}
	for i := range entries {
		_, err := fmt.Fprintf(log, "%*d\n", entrySize-1, i)
		must(t, err)
	}
	must(t, log.Close())

	older, err := dir.ReadFile(hostLog + ".1")
	must(t, err)
	newer, err := dir.ReadFile(hostLog)
	must(t, err)
	if len(older) != logLimit || len(newer) != logLimit/2 || !strings.HasSuffix(string(newer), fmt.Sprintln(entries-1)) {
		t.Errorf("got %d and %d bytes, want a full log and half of one that ends with the last entry", len(older), len(newer))
	}
}
