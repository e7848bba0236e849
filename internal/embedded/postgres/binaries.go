package postgres

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
)

// BinDirVariable names the environment variable that, when set, is the only
// place the server's programs are looked for.
const BinDirVariable = "LODGE_POSTGRES_BIN"

const oldestMajor = 13

// installation is one copy of the server's programs.
type installation struct {
	dir   string
	major int
}

func (i installation) program(name string) string { return filepath.Join(i.dir, name) }

// searchPatterns lists where package managers put the server, which is seldom
// on PATH. scripts/ensure-postgres.sh looks in the same places.
func searchPatterns() []string {
	patterns := []string{
		"/usr/lib/postgresql/*/bin", // Debian, Ubuntu
		"/usr/pgsql-*/bin",          // PostgreSQL's own RPMs
		"/usr/lib/postgresql*/bin",  // openSUSE
		"/usr/libexec/postgresql*",  // Alpine
		"/usr/local/pgsql/bin",      // built from source
		"/opt/homebrew/opt/postgresql*/bin",
		"/usr/local/opt/postgresql*/bin",
		"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
		"/Applications/Postgres.app/Contents/Versions/*/bin",
	}
	if home, err := os.UserHomeDir(); err == nil {
		patterns = append(patterns, filepath.Join(home, ".local/share/lodge/postgresql/bin"))
	}
	return patterns
}

func candidateDirs() []string {
	if dir := os.Getenv(BinDirVariable); dir != "" {
		return []string{dir}
	}
	var dirs []string
	for _, pattern := range searchPatterns() {
		matches, _ := filepath.Glob(pattern) // a home directory that is no valid pattern matches nothing
		dirs = append(dirs, matches...)
	}
	if path, err := exec.LookPath("postgres"); err == nil {
		if path, err = filepath.EvalSymlinks(path); err == nil {
			dirs = append(dirs, filepath.Dir(path))
		}
	}
	return dirs
}

var versionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// inspect runs the server as the account that will have to, so that a copy
// out of its reach is passed over.
func inspect(ctx context.Context, dir string, as account) (installation, bool) {
	found := installation{dir: dir}
	if _, err := os.Stat(found.program("initdb")); err != nil {
		return found, false
	}
	out, err := as.command(ctx, found.program("postgres"), "--version").Output()
	match := versionPattern.FindSubmatch(out)
	if err != nil || match == nil {
		return found, false
	}
	found.major, err = strconv.Atoi(string(match[1]))
	return found, err == nil && found.major >= oldestMajor
}

// findInstallation returns the programs of the given major version, or the
// newest there are when major is 0.
func findInstallation(ctx context.Context, major int, as account) (installation, error) {
	var newest installation
	for _, dir := range candidateDirs() {
		found, ok := inspect(ctx, dir, as)
		if ok && found.major == major {
			return found, nil
		}
		if ok && found.major > newest.major {
			newest = found
		}
	}
	switch {
	case ctx.Err() != nil:
		return installation{}, ctx.Err()
	case major != 0:
		return installation{}, fmt.Errorf("the data directory was made by PostgreSQL %[1]d, whose programs were not found: install version %[1]d, or set %[2]s to its bin directory",
			major, BinDirVariable)
	case newest.major == 0:
		return installation{}, fmt.Errorf("no PostgreSQL server (version %d or later) was found%s: install one with `%s`, or set %s to its bin directory",
			oldestMajor, as.qualifier(), installCommand(), BinDirVariable)
	}
	return newest, nil
}

func installCommand() string {
	if runtime.GOOS == "darwin" {
		return "brew install postgresql@17"
	}
	for _, manager := range [][2]string{
		{"dnf", "sudo dnf install postgresql-server postgresql-contrib"},
		{"zypper", "sudo zypper install postgresql-server postgresql-contrib"},
		{"pacman", "sudo pacman -S postgresql"},
		{"apk", "sudo apk add postgresql postgresql-contrib"},
	} {
		if _, err := exec.LookPath(manager[0]); err == nil {
			return manager[1]
		}
	}
	return "sudo apt-get install postgresql"
}
