// Bench runs Lodge and its baselines side by side, through the interfaces that users call, and
// prints one table. docs/performance.md gives the method.
package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// A work is one thing to measure. It gives up by calling must.
type work struct {
	name    string
	measure func(*bench)
}

var works = []work{
	{"load", firstLoad},
	{"requests", requests},
	{"plan", planOffline},
	{"nights", nights},
	{"commands", commands},
	{"console", console},
	{"council", council},
	{"ispp", aggregate},
}

// bench is one run of the benchmarks.
type bench struct {
	ctx   context.Context // it lives as long as the run
	lodge string
	// shared holds the published gazetteer and vocabulary.
	shared string
	seed   uint64
	// tiny shows only that everything still runs, and needs no outside program.
	tiny bool

	rows     []row
	cleanups []func()
}

// A row is one line of the table.
type row struct{ work, lodge, baseline, ratio string }

func main() {
	b := &bench{}
	flag.StringVar(&b.lodge, "lodge", "bin/lodge", "the program to measure")
	flag.StringVar(&b.shared, "shared", "../shared", "the folder of published ISPP data")
	flag.Uint64Var(&b.seed, "seed", rand.Uint64N(1e9), "seed of the generated records") //nolint:gosec // Only variety is wanted.
	flag.BoolVar(&b.tiny, "tiny", false, "use tiny inputs and no outside programs")
	only := flag.String("only", "", "measure only the works whose names match this")
	flag.Parse()
	if err := b.run(*only); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(only string) (err error) {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	if b.lodge, err = filepath.Abs(b.lodge); err != nil {
		return err
	}
	if b.shared, err = filepath.Abs(b.shared); err != nil {
		return err
	}
	var stop func()
	b.ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	defer b.print()
	for _, w := range works {
		if wanted.MatchString(w.name) {
			fmt.Fprintf(os.Stderr, "%s %s\n", time.Now().Format(time.TimeOnly), w.name)
			if err := b.attempt(w); err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
		}
	}
	return nil
}

// failure carries an error from must to attempt.
type failure struct{ error }

func must(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func get[T any](value T, err error) T {
	must(err)
	return value
}

// check fails a work whose result is wrong, however fast it came.
func check(ok bool, format string, args ...any) {
	if !ok {
		must(fmt.Errorf(format, args...))
	}
}

func (b *bench) attempt(w work) (err error) {
	defer func() {
		b.cleanUp()
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	w.measure(b)
	return nil
}

func (b *bench) later(cleanup func()) { b.cleanups = append(b.cleanups, cleanup) }

// cleanUp stops all that has been started, so that nothing measured shares the machine with it.
func (b *bench) cleanUp() {
	for len(b.cleanups) > 0 {
		last := len(b.cleanups) - 1
		cleanup := b.cleanups[last]
		b.cleanups = b.cleanups[:last]
		cleanup()
	}
	runtime.GC()
}

func (b *bench) tempDir() string {
	dir := get(os.MkdirTemp("", "lodge-bench-"))
	b.later(func() { _ = os.RemoveAll(dir) })
	return dir
}

// sizes gives the sizes to measure at, or one tiny one.
func (b *bench) sizes(sizes ...int) []int {
	if b.tiny {
		return []int{20}
	}
	return sizes
}

func (b *bench) add(r row) {
	b.rows = append(b.rows, r)
	fmt.Fprintf(os.Stderr, "  %s: %s %s %s\n", r.work, r.lodge, r.baseline, r.ratio)
}

func (b *bench) print() {
	fmt.Printf("Seed %d, on %d cores of %s/%s.\n\n| Work | Lodge | Baseline | Ratio |\n|---|---|---|---|\n", b.seed, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	for _, r := range b.rows {
		fmt.Println("| " + strings.Join([]string{r.work, r.lodge, r.baseline, r.ratio}, " | ") + " |")
	}
}

func times(ratio float64) string { return fmt.Sprintf("%.1f×", ratio) }

func seconds(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.3g ms", float64(d)/float64(time.Millisecond))
	}
	return fmt.Sprintf("%.3g s", d.Seconds())
}

// count writes a number with a comma before each three digits.
func count(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), n%1000)
}
