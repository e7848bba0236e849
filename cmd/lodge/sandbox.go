package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/register/rules"
	"github.com/lodge/lodge/internal/register/sandbox"
)

// sandboxFlags holds the flags of `lodge sandbox`. Those that need no reading go straight into options.
type sandboxFlags struct {
	options                             sandbox.Options
	listen, referenceData, schools, now string
}

func newSandboxCommand() *cobra.Command {
	flags := sandboxFlags{options: sandbox.Options{TRNAfter: time.Minute, AwardAfter: time.Minute}}
	cmd := &cobra.Command{
		Use:   "sandbox --token TOKEN",
		Short: "Run a stand-in for Register's API",
		Long: "Run a stand-in for Register's API, to rehearse against. It keeps everything in memory,\n" +
			"and prints the address to use as register.url once it is listening.",
		Example: "  lodge sandbox --token secret\n  lodge sandbox --token secret --rate-limit 0 --fault-lost-reply 0.1 --seed 7",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usageError("unexpected argument %q: lodge sandbox takes only flags", args[0])
			}
			server, err := flags.newServer()
			if err != nil {
				return usageError("%v", err)
			}
			return serveSandbox(cmd.Context(), server, flags.listen, cmd.OutOrStdout())
		},
	}

	f, o := cmd.Flags(), &flags.options
	f.SortFlags = false
	f.StringVar(&flags.listen, "listen", "127.0.0.1:8600", "`address` to listen on; port 0 picks a free one")
	f.StringVar(&o.Token, "token", "", "the bearer `token` to accept (required)")
	f.IntVar(&o.RateLimit, "rate-limit", 100, "requests a minute from one address; 0 for no limit")
	f.IntVar(&o.EdgeLimit, "edge-limit", 0, "requests in five minutes from one address; 0 for no limit")
	f.Var((*sandboxDelay)(&o.TRNAfter), "trn-after", "how long a TRN takes to arrive, or never")
	f.Var((*sandboxDelay)(&o.TRNRequestAfter), "trn-request-after", "how long a TRN request is queued; a deferral made meanwhile is undone")
	f.Var((*sandboxDelay)(&o.AwardAfter), "award-after", "how long an award takes to be confirmed, or never")
	f.StringVar(&flags.referenceData, "reference-data", "", "`file` holding the body of Register's GET /reference-data (default: a small built-in set)")
	f.StringVar(&flags.schools, "schools", "", "CSV `file` of urn, name, town and postcode (default: generated samples)")
	f.StringVar(&flags.now, "now", "", "date or `time` at which the clock starts (default: the real time)")
	f.Uint64Var(&o.Seed, "seed", 0, "fixes IDs, TRNs and faults; 0 for random")
	for _, s := range o.Faults.Switches() {
		f.Float64Var(s.Probability, "fault-"+strings.ReplaceAll(string(s.Fault), "_", "-"), 0, "`chance`, 0 to 1, that a request "+s.Effect)
	}
	f.BoolVar(&o.Faults.Reads, "fault-reads", false, "let faults hit reads as well as writes")
	f.DurationVar(&o.Faults.LateBy, "fault-late-by", sandbox.DefaultLateBy, "how late a late write is")
	f.DurationVar(&o.Faults.RetryAfter, "fault-retry-after", time.Second, "the wait that --fault-throttle asks for")
	f.IntVar(&o.Faults.TokenExpiresAfter, "fault-token-expires-after", 0, "`requests` after which the token expires; 0 for never")
	return cmd
}

func (f *sandboxFlags) newServer() (*sandbox.Server, error) {
	options := f.options
	if options.Token = strings.TrimSpace(options.Token); options.Token == "" {
		return nil, errors.New("--token is required, as in: lodge sandbox --token secret")
	}
	if options.RateLimit < 0 || options.EdgeLimit < 0 {
		return nil, errors.New("a limit cannot be negative: use 0 for none")
	}
	if _, _, err := net.SplitHostPort(f.listen); err != nil {
		return nil, fmt.Errorf("--listen is %q: give a host and port, such as 127.0.0.1:8600", f.listen)
	}
	start, setClock := rules.ParseTime(f.now)
	if f.now != "" && !setClock {
		return nil, fmt.Errorf("--now is %q: give a date or a time, such as 2026-09-14T09:30:00Z", f.now)
	}
	err := options.Faults.Validate()
	if err != nil {
		return nil, err
	}
	if options.Codes, err = loadSandboxFile(f.referenceData, rules.ParseCodeLists); err != nil {
		return nil, fmt.Errorf("--reference-data: %w", err)
	}
	readSchools := func(body []byte) ([]sandbox.School, error) { return sandbox.ReadSchools(bytes.NewReader(body)) }
	if options.Schools, err = loadSandboxFile(f.schools, readSchools); err != nil {
		return nil, fmt.Errorf("--schools: %w", err)
	}
	server := sandbox.New(options)
	if setClock {
		server.SetClock(start)
	}
	return server, nil
}

// loadSandboxFile gives the zero value, which means the built-in set, for no path.
func loadSandboxFile[T any](path string, parse func([]byte) (T, error)) (none T, err error) {
	if path == "" {
		return none, nil
	}
	body, err := os.ReadFile(path)
	if err != nil {
		return none, err
	}
	return parse(body)
}

// serveSandbox runs until ctx ends. It has nothing to save, so it does not wait for requests in flight.
func serveSandbox(ctx context.Context, handler http.Handler, address string, out io.Writer) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("start the sandbox: %w", err)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if _, err := fmt.Fprintf(out, "http://%s%s\n", listener.Addr(), sandbox.BasePath); err != nil {
		return errors.Join(err, listener.Close())
	}
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve the sandbox: %w", err)
	}
	return nil
}

// sandboxDelay is a duration flag that also takes "never".
type sandboxDelay time.Duration

func (d *sandboxDelay) Type() string { return "duration" }

func (d *sandboxDelay) String() string {
	if time.Duration(*d) == sandbox.Never {
		return "never"
	}
	return time.Duration(*d).String()
}

func (d *sandboxDelay) Set(text string) error {
	delay, err := time.ParseDuration(text)
	if text == "never" {
		delay = sandbox.Never
	} else if err != nil || delay < 0 {
		return errors.New("give a duration, such as 90s, or never")
	}
	*d = sandboxDelay(delay)
	return nil
}
