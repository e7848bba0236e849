package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A folder is where commands are run, with settings in its own files and env.
type folder struct {
	*bench
	dir string
	env []string
}

func (b *bench) newFolder() *folder {
	f := &folder{bench: b, dir: b.tempDir(), env: []string{"LODGE_CONSOLE_LISTEN=127.0.0.1:0"}}
	b.later(func() { _ = f.command(b.lodge, "stack", "stop").Run() })
	return f
}

func (f *folder) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...) //nolint:gosec,noctx // Ctrl-C reaches it too, and it must outlive that to clean up.
	own := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "LODGE_") && !strings.HasPrefix(v, "LODGE_POSTGRES_BIN=")
	})
	cmd.Dir, cmd.Env = f.dir, append(own, f.env...)
	return cmd
}

// A result is what a whole command cost and printed.
type result struct {
	took   time.Duration
	memory int64
	output []byte
}

func (r result) String() string {
	if r.memory == 0 {
		return seconds(r.took)
	}
	return fmt.Sprintf("%s, %d MB", seconds(r.took), r.memory>>20)
}

// runProgram fails unless the program ends with status 0, or with 3, which is Lodge's for work left to a person.
func (f *folder) runProgram(program string, args ...string) result {
	must(f.ctx.Err())
	cmd := f.command(program, args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	began := time.Now()
	must(cmd.Start())
	peak := make(chan int64, 1)
	exited := make(chan struct{})
	go func() { peak <- peakMemory(cmd.Process.Pid, exited) }()
	err := cmd.Wait()
	took := time.Since(began)
	close(exited)
	check(err == nil || cmd.ProcessState.ExitCode() == 3, "%s %v: %v\n%.2000s%.2000s", program, args, err, &stderr, &stdout)
	memory := <-peak
	if runtime.GOOS != "linux" {
		memory = cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	}
	return result{took, memory, stdout.Bytes()}
}

// peakMemory watches a process's high-water mark. Linux's figure at exit would start from this
// program's own, which a child inherits.
func peakMemory(pid int, exited <-chan struct{}) (peak int64) {
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		if _, rest, found := strings.Cut(string(status), "VmHWM:"); found {
			var kilobytes int64
			_, _ = fmt.Sscan(rest, &kilobytes)
			peak = max(peak, kilobytes<<10)
		}
		select {
		case <-exited:
			return peak
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (f *folder) run(args ...string) result { return f.runProgram(f.lodge, args...) }

// median repeats a measurement, and returns the middle one by time.
func (b *bench) median(measure func() result) result {
	b.awaitQuiet()
	results := []result{measure()}
	for !b.tiny && len(results) < 3 {
		results = append(results, measure())
	}
	return middle(results)
}

func middle(results []result) result {
	slices.SortFunc(results, func(a, b result) int { return cmp.Compare(a.took, b.took) })
	return results[len(results)/2]
}

// serve starts a command that stays up, and returns what it prints after the label.
func (f *folder) serve(label string, args ...string) string {
	cmd := f.command(f.lodge, args...)
	output := get(cmd.StdoutPipe())
	must(cmd.Start())
	f.later(func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() })
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if _, value, found := strings.Cut(lines.Text(), label); found {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return strings.TrimSpace(value)
		}
	}
	must(fmt.Errorf("lodge %v ended without printing %q", args, label))
	return ""
}
