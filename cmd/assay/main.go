// Command assay measures and checks data where it lives.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/runner/report"
)

// Exit statuses. The highest one that applies is the result.
const (
	exitPassed = 0
	exitFailed = 1
	exitBroken = 2
)

func main() { os.Exit(run()) }

// app holds what the commands have in common.
type app struct {
	status int
	// results are kept for the documents that hold them all.
	results []*result.Job
}

func run() int {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		signal.Stop(signals) // a second one ends the process at once
		cancel(errors.New("interrupted"))
	}()

	a := &app{}
	root := &cobra.Command{
		Use:   "assay",
		Short: "Measure and check data where it lives: in PostgreSQL, ClickHouse, Trino or files",
		Long: "Assay measures and checks data where it lives: in PostgreSQL, ClickHouse, Trino or files.\n\n" +
			"Exit status: 0 if all passed or only warned, 1 if a check failed, 2 if something could not be run.",
		Version:      version(),
		SilenceUsage: true, SilenceErrors: true,
	}
	root.SetFlagErrorFunc(flagError)
	root.AddCommand(
		a.runCommand(), a.planCommand(), a.queryCommand(), a.compareCommand(), a.diffCommand(), a.profileCommand(), a.dbtCommand(),
		historyCommand(), notifyCommand(), functionsCommand(), schemaCommand(), importCommand(),
	)
	if err := root.ExecuteContext(ctx); err != nil {
		a.complain(err)
	}
	return a.status
}

// complain prints what could not be run.
func (a *app) complain(err error) {
	for line := range strings.Lines(err.Error()) {
		if line = strings.TrimSpace(line); line != "" {
			fmt.Fprintln(os.Stderr, "assay:", report.Printable(line))
		}
	}
	a.status = exitBroken
}

// stamp is set by the linker in a release.
var stamp string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && stamp == "" {
		return info.Main.Version
	}
	return stamp
}
