package aggregator

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lodge/lodge/internal/ispp/aggregator/store"
	"github.com/lodge/lodge/internal/ispp/match"
)

const (
	// maxJobsInTurn bounds how long one copy of the server keeps the others waiting.
	maxJobsInTurn = 256
	// turnPatience outlasts the 30 seconds in which PostgreSQL frees the turn of a frozen server.
	turnPatience = time.Minute
)

var errClosed = errors.New("the aggregator is stopping")

// A job is a change to records. Jobs that wait together are committed together, which is what
// makes thousands of durable uploads a second possible.
type job struct {
	// codes are the postcodes, sectors and outcodes whose positions it needs.
	codes []string
	// run must put nothing if it returns an error.
	run  func(*edit) error
	err  error
	done chan struct{}
}

// write runs a job while no other runs, on any copy of the server, and returns once its changes
// are durable and in the mirror.
func (a *Aggregator) write(ctx context.Context, codes []string, run func(*edit) error) error {
	j := &job{codes: codes, run: run, done: make(chan struct{})}
	select {
	case a.jobs <- j:
		<-j.done
		return j.err
	case <-a.closed:
		return errClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (a *Aggregator) writeJobs(ctx context.Context) {
	for {
		var jobs []*job
		select {
		case <-ctx.Done():
			return
		case j := <-a.jobs:
			jobs = a.waitingJobs(j)
		}
		err := a.takeTurn(ctx, jobs)
		for _, j := range jobs {
			j.err = cmp.Or(err, j.err)
			close(j.done)
		}
	}
}

func (a *Aggregator) waitingJobs(jobs ...*job) []*job {
	for len(jobs) < maxJobsInTurn {
		select {
		case j := <-a.jobs:
			jobs = append(jobs, j)
		default:
			return jobs
		}
	}
	return jobs
}

func (a *Aggregator) takeTurn(ctx context.Context, jobs []*job) error {
	ctx, cancel := context.WithTimeout(ctx, turnPatience)
	defer cancel()
	var codes []string
	for _, j := range jobs {
		codes = append(codes, j.codes...)
	}
	turn, err := a.store.Begin(ctx, codes)
	if err != nil {
		return err
	}
	defer turn.End()
	if err := a.mirror.reach(ctx, turn.Head); err != nil {
		return err
	}
	e := &edit{Turn: turn, mirror: a.mirror, rules: a.rules, pending: map[string]*change{}, blocks: newBlocks()}
	for _, j := range jobs {
		j.err = j.run(e)
	}

	changes := slices.DeleteFunc(e.changes, func(c *change) bool { return e.pending[c.ID] != c })
	for _, c := range changes {
		if a.mirror.record(c.ID) == nil {
			turn.Insert(&c.Stored)
		} else {
			turn.Update(&c.Stored)
		}
	}
	// Should a commit that seems to fail have landed, the mirror finds it when it next catches up.
	if err := turn.Commit(ctx); err != nil {
		return err
	}
	a.mirror.apply(changes)
	return nil
}

// edit is the records as they will be if the turn commits.
type edit struct {
	*store.Turn
	mirror *mirror
	rules  match.Rules
	// changes are the turn's own, in order. pending has each record's last, and blocks their keys.
	changes []*change
	pending map[string]*change
	blocks  blocks
}

// record returns nil if there is none.
func (e *edit) record(id string) *store.Record {
	if c := e.pending[id]; c != nil {
		return &c.Record
	}
	return e.mirror.record(id)
}

// revise returns a copy of a record, to change and put.
func (e *edit) revise(id string) (*change, error) {
	record := e.record(id)
	if record == nil {
		return nil, errNoRecord(id)
	}
	return newChange(record)
}

func (e *edit) put(changes ...*change) {
	for _, c := range changes {
		c.Changed = e.Stamp()
		c.Received = cmp.Or(c.Received, c.Changed)
		c.Published = c.Published || c.State == store.Indexed
		if earlier := e.pending[c.ID]; earlier != nil && c.Document == nil {
			c.Document = earlier.Document
		}
		for _, key := range c.keys {
			e.blocks.add(key, int32(len(e.changes)))
		}
		e.pending[c.ID], e.changes = c, append(e.changes, c)
	}
}
