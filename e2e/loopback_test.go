package e2e

import (
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/testenv"
)

var (
	tracedCall    = regexp.MustCompile(`^\d+ +(\w+)\(\d+<(socket:\[\d+\])>`)
	tracedAddress = regexp.MustCompile(`sin6?_port=htons\((\d+)\)[^"]*"([^"]*)"`)
)

// beyondLoopback returns the calls in strace's output that reach or listen beyond this machine.
func beyondLoopback(trace string) (calls []string) {
	bound := map[string]bool{}
	for line := range strings.Lines(trace) {
		beyond := false
		if call := tracedCall.FindStringSubmatch(line); call != nil {
			// A socket that listens without an address of its own listens on them all.
			beyond = call[1] == "listen" && !bound[call[2]]
			bound[call[2]] = bound[call[2]] || call[1] == "bind"
		}
		addresses := tracedAddress.FindAllStringSubmatch(line, -1)
		beyond = beyond || len(addresses) < strings.Count(line, "sa_family=AF_INET")
		for _, found := range addresses {
			// A resolver on loopback would pass the question on.
			address, err := netip.ParseAddr(found[2])
			beyond = beyond || err != nil || !address.Unmap().IsLoopback() || found[1] == "53"
		}
		if beyond {
			calls = append(calls, line)
		}
	}
	return calls
}

func TestTheDemoStaysOnLoopback(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("strace is for Linux")
	}
	strace, newcomer := testenv.Program(t, "strace"), newNewcomer(t)
	program, file := filepath.Join(newcomer.home, "lodge"), filepath.Join(newcomer.home, "trace")
	runIn(t, newcomer.home, "cp", binary, program)
	// It follows every child, the detached ones too, and ends only when they have.
	newcomer.sees("holds exactly what the source does", strace, "-f", "--seccomp-bpf", "-y", "-o", file,
		"-e", "trace=execve,bind,listen,connect,sendto,sendmsg,sendmmsg", "-e", "signal=none", program, "demo", "--exit")
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	trace := string(content)
	if calls := beyondLoopback(trace); len(calls) > 0 {
		t.Errorf("these calls go beyond loopback:\n%s", strings.Join(calls, ""))
	}

	for _, child := range []string{`"stack", "host"`, `/postgres", [`} {
		if !strings.Contains(trace, child) {
			t.Errorf("the trace does not have the child %s", child)
		}
	}
	// The check can fail: it finds each fault that is written into a copy of the trace.
	for _, fault := range []struct{ call, pattern, replacement string }{
		{"connect", `(connect\(.*)"127\.0\.0\.1"`, `$1"192.0.2.1"`},
		{"connect", `(connect\(.*)htons\(\d+\)`, `${1}htons(53)`},
		{"bind", `(bind\(.*)"127\.0\.0\.1"`, `$1"0.0.0.0"`},
		{"bind", `(bind\(.*)sin_port=.*`, `${1}sin6_port=htons(1), sin6_flowinfo=htonl(0), inet_pton(AF_INET6, "::", &sin6_addr)}`},
		{"listen", `.*bind\(.*`, ``},
	} {
		calls := beyondLoopback(regexp.MustCompile(fault.pattern).ReplaceAllString(trace, fault.replacement))
		if len(calls) == 0 || !strings.Contains(calls[0], " "+fault.call+"(") {
			t.Errorf("with %s replaced by %s it finds %d calls, want some to %s", fault.pattern, fault.replacement, len(calls), fault.call)
		}
	}
}
