package main

import (
	"errors"
	"log/slog"
	"net"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/monitor"
)

const (
	monitorFlag   = "monitor"
	logFormatFlag = "log-format"
)

// asService gives a command that stays up its flags. They are not settings, since they belong to
// the process, which may have several settings files.
func asService(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().String(monitorFlag, "", "serve /metrics, /healthz and /readyz at this `address`, such as 127.0.0.1:9650 (default: not served)")
	cmd.Flags().Var(new(logText), logFormatFlag, "form of the log on standard error: text or json")
	return cmd
}

type logFormat string

const (
	logText logFormat = "text"
	logJSON logFormat = "json"
)

func (f *logFormat) String() string { return string(*f) }
func (*logFormat) Type() string     { return "FORMAT" }

func (f *logFormat) Set(text string) error {
	if *f = logFormat(text); *f != logText && *f != logJSON {
		return errors.New("give text or json")
	}
	return nil
}

func logsJSON(cmd *cobra.Command) bool {
	flag := cmd.Flag(logFormatFlag)
	return flag != nil && flag.Value.String() == string(logJSON)
}

// newLogger logs for a server, or on request. Other commands say what went wrong in their own words.
func newLogger(cmd *cobra.Command, server bool) *slog.Logger {
	options := &slog.HandlerOptions{Level: slog.LevelInfo}
	if verbose, _ := cmd.Flags().GetBool("verbose"); verbose {
		options.Level = slog.LevelDebug
	} else if !server {
		return slog.New(slog.DiscardHandler)
	}
	if logsJSON(cmd) {
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), options))
	}
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), options))
}

// complain writes a line on standard error, as an entry of the log if a program is reading that.
func complain(cmd *cobra.Command, level slog.Level, line string) {
	if logsJSON(cmd) {
		newLogger(cmd, true).Log(cmd.Context(), level, line)
	} else {
		cmd.PrintErrln(line)
	}
}

// startMonitor takes the address of --monitor, if there is one. Call ready once the process is at work.
func startMonitor(cmd *cobra.Command, logger *slog.Logger) (ready func(...monitor.Target), stop func(), err error) {
	address := cmd.Flag(monitorFlag).Value.String()
	if address == "" {
		return func(...monitor.Target) {}, func() {}, nil
	}
	// With no host, Go would listen on every network.
	if host, _, err := net.SplitHostPort(address); err != nil || host == "" {
		return nil, nil, usageError("--monitor is %q: give a host and port, such as 127.0.0.1:9650", address)
	}
	server, err := monitor.Listen(cmd.Context(), address, logger)
	if err != nil {
		return nil, nil, usageError("%v; stop what has that address, or change --monitor", err)
	}
	return func(targets ...monitor.Target) {
		server.Watch(targets...)
		say(cmd, "Monitor: %s", server.URL())
	}, server.Close, nil
}
