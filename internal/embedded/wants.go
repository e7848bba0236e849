package embedded

import (
	"encoding/hex"
	"io/fs"
	"path"
	"slices"
)

// namespaceLimit keeps a namespace's encoded name within a file name's 255 bytes.
const namespaceLimit = 120

// wantFile names the file that a command locks to ask for Temporal and a
// namespace in it. Hexadecimal suits file systems that ignore case.
func wantFile(namespace string) string {
	return path.Join(wantsDir, hex.EncodeToString([]byte(namespace)))
}

// nextWanted returns a namespace that a live command wants and that is not yet served.
func (d directory) nextWanted(served []string) (string, bool) {
	entries, _ := fs.ReadDir(d.FS(), wantsDir) // the host's watch notices a deleted directory
	for _, entry := range entries {
		name, err := hex.DecodeString(entry.Name())
		namespace := string(name)
		if err == nil && !slices.Contains(served, namespace) && d.isHeld(wantFile(namespace)) {
			return namespace, true
		}
	}
	return "", false
}
