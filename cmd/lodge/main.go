// Lodge keeps a government register in step with an organisation's own records.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/backup"
	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ispp/provider"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register"
)

// An exitStatus as an error ends a command that has already said all it has to.
type exitStatus int

const (
	exitOK          exitStatus = 0
	exitFailed      exitStatus = 1
	exitUsage       exitStatus = 2
	exitNeedsPerson exitStatus = 3
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func usageError(format string, args ...any) error {
	return engine.RequestErrorf(format, args...)
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for an orderly stop. A second ends the process, which is safe too.
	context.AfterFunc(ctx, stop)
	os.Exit(int(execute(ctx, os.Args[1:], os.Stdout, os.Stderr)))
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) exitStatus {
	root := &cobra.Command{
		Use:   "lodge",
		Short: "Keep DfE's Register of trainee teachers in step with your student records",
		Long: `Keep DfE's Register of trainee teachers in step with your student records.

Lodge sends only what has changed, sends nothing twice, and removes nothing
without approval. Try it on generated trainees with ` + "`lodge demo`" + `.

Exit status: 0 nothing needs a person; 3 finished, but something does;
1 could not finish; 2 wrong usage or settings.`,
		Version: versionName(), SilenceUsage: true, SilenceErrors: true,
	}
	root.PersistentFlags().String("config", "", "settings file (default lodge.yaml)")
	root.PersistentFlags().Bool("verbose", false, "log what the worker and its libraries are doing, on standard error")
	root.AddCommand(newDemoCommand(), newInitCommand())
	root.AddCommand(withReturnFlag(
		newCheckCommand(), newPlanCommand(), newRunCommand(),
		newAnswerCommand(record.Approve), newAnswerCommand(record.Reject),
		newStatusCommand(), newRetryCommand(), newCancelCommand(),
		newLinkCommand(), newUnlinkCommand(), newResolveCommand(), newOverrideCommand(), newExportCommand(),
		newReportCommand(), newHistoryCommand(), newForgetCommand(), newScheduleCommand(),
	)...)
	root.AddCommand(newServeCommand(), newWorkerCommand(), newSandboxCommand(), newISPPCommand(), newStackCommand())
	root.AddCommand(newBackupCommand(), newRestoreCommand(), newVersionCommand())
	cobra.EnableCommandSorting = false
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	// Cobra does not mark its own errors, so they are known by coming before any command's body.
	began := false
	markBeginning(root, &began)
	cmd, err := root.ExecuteContextC(ctx)
	status := exitOK
	if err == nil || errors.As(err, &status) {
		return status
	}
	if !began {
		err = usageError("%s; see `%s --help`", strings.Join(strings.Fields(err.Error()), " "), cmd.CommandPath())
	}
	return explain(cmd, err)
}

func markBeginning(cmd *cobra.Command, began *bool) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*began = true
			return run(cmd, args)
		}
	}
	for _, child := range cmd.Commands() {
		markBeginning(child, began)
	}
}

// explain prints an error as one sentence, and returns its exit status.
func explain(cmd *cobra.Command, err error) exitStatus {
	status, code, message := exitFailed, record.Code("error"), err.Error()
	if stop, ok := errors.AsType[*engine.Stop](err); ok {
		code = stop.Code
	}
	switch {
	case errors.Is(err, context.Canceled):
		message = "interrupted"
	case errors.Is(err, ledger.ErrNoRun):
		status, message = exitUsage, message+"; `lodge status` lists them"
	case errors.As(err, new(engine.RequestError)), errors.As(err, new(*ledger.HostError)), errors.As(err, new(backup.Refusal)):
		status, code = exitUsage, "usage"
	case code == register.CodeNoToken, code == provider.CodeNoPassword, code == engine.CodeUnknownSID:
		status = exitUsage
	}
	message = printable(cmd, strings.Join(strings.Fields(message), " "))
	complain(cmd, slog.LevelError, "lodge: "+message)
	if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
		// The exit status already says that it failed, should this too.
		_ = writeJSON(cmd, map[string]string{"state": string(record.RunFailed), "code": string(code), "message": message})
	}
	return status
}
