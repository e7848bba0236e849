package engine

import (
	"context"

	"github.com/lodge/lodge/internal/record"
)

// Speaker is a return that has words of its own for the console.
type Speaker interface {
	Wording() *record.Wording
	// CodeBook labels codes, given the register's code lists or nil.
	CodeBook(reference []byte) (record.CodeBook, error)
}

var plainWording = &record.Wording{Register: "the register", Subject: "record", Subjects: "records", Secret: "token", SearchHint: "Name or ID"}

// Wording returns the return's words, or plain ones.
func (e *Engine) Wording() *record.Wording { return WordingOf(e.Return) }

// WordingOf is Wording, for a return that has no engine yet.
func WordingOf(r Return) *record.Wording {
	if speaker, ok := r.(Speaker); ok {
		return speaker.Wording()
	}
	return plainWording
}

// CodeBook labels codes by the lists that were last read from the register.
func (e *Engine) CodeBook(ctx context.Context) (record.CodeBook, error) {
	speaker, ok := e.Return.(Speaker)
	if !ok {
		return func(record.Entity, string) []record.Label { return nil }, nil
	}
	reference, err := e.Ledger.Reference(ctx)
	if err != nil {
		return nil, err
	}
	return speaker.CodeBook(reference)
}
