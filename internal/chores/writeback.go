package chores

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/notify"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
	"github.com/lodge/lodge/internal/source"
)

const (
	writeBackHeadline = "writing back to your database is failing"
	writeBackAdvice   = "Lodge keeps trying, and loses nothing meanwhile. `lodge check` gives the cause."
)

// writeBack copies to the user's database whatever the register has said that it has not had yet.
func (c *Chores) writeBack(ctx context.Context) error {
	if c.Engine.Return.Settings().WriteBack.Statement == nil {
		return nil
	}
	written, failure := c.runStatement(ctx, false)
	news := ledger.News{Topic: "write-back", Whole: true}
	if ctx.Err() != nil {
		return ctx.Err()
	} else if failure != nil {
		news.Items = []string{string(CodeWriteBack)}
		news.Compose = func(func(string) bool) *notify.Message {
			return c.message(notify.Message{Event: notify.EventWriteBackFailed, Code: CodeWriteBack}, writeBackHeadline, writeBackAdvice)
		}
	}
	return errors.Join(failure, c.Engine.Ledger.WrittenBack(ctx, written, failure != nil), c.tell(ctx, news))
}

// RehearseWriteBack tries the statement on all that is waiting, and rolls it back.
func (c *Chores) RehearseWriteBack(ctx context.Context) (waiting int, err error) {
	written, err := c.runStatement(ctx, true)
	return len(written), err
}

// runStatement returns the roots that the statement succeeded for, and an error that names the first that it did not.
func (c *Chores) runStatement(ctx context.Context, rehearse bool) (written []ledger.Linked, err error) {
	settings := c.Engine.Return.Settings()
	statement := settings.WriteBack.Statement
	unwritten, err := c.Engine.Ledger.NotWrittenBack(ctx, statement.SQL)
	if err != nil {
		return nil, err
	}
	var roots []ledger.Linked
	var rows []record.Values
	for _, root := range unwritten {
		row := root.Facts.Clone()
		row[source.ParameterSID], row[settings.RootIDName] = root.SID, root.RemoteID
		// Writing a null could wipe out a value that the user's own system already has.
		if !slices.ContainsFunc(statement.Parameters, func(name string) bool { return row[name] == "" }) {
			roots, rows = append(roots, root), append(rows, row)
		}
	}
	if len(rows) == 0 && !rehearse {
		return nil, nil
	}

	failures, err := settings.WriteBack.Run(ctx, rows, rehearse)
	for i, failure := range failures {
		if failure == nil {
			written = append(written, roots[i])
		} else if err == nil {
			err = fmt.Errorf("for %s, %w", roots[i].SID, failure)
		}
	}
	if err != nil {
		err = &engine.Stop{Code: CodeWriteBack, Message: fmt.Sprintf(
			"%s not written back (%v); correct write_back or your database, and Lodge tries again", report.Plural(len(rows)-len(written), "record"), err)}
	}
	return written, err
}
