package console

import (
	"context"
	"sync"

	"github.com/lodge/lodge/internal/record"
)

// A jobKey names work that reads the source and the register, which can take minutes.
type jobKey struct {
	// reports is set for the period's reports. Otherwise it is a preview, of one subject if sid is set.
	reports bool
	period  record.Period
	sid     string
}

// A jobState is what a page shows of a job.
type jobState struct {
	Busy bool
	// Failure is why the last attempt failed, if it did.
	Failure string
	// again is set if it was asked for while busy, perhaps because of a change that it missed.
	again bool
}

// jobs runs work in the background, one of each key at a time.
type jobs struct {
	ctx     context.Context
	running sync.WaitGroup
	mu      sync.Mutex
	states  map[jobKey]jobState
}

func (j *jobs) start(key jobKey, work func(context.Context) error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.states == nil {
		j.states = map[jobKey]jobState{}
	}
	busy := j.states[key].Busy
	if j.states[key] = (jobState{Busy: true, again: busy}); busy {
		return
	}
	j.running.Go(func() {
		for j.finish(key, work(j.ctx)) {
		}
	})
}

// finish records how an attempt ended, and reports whether to make another.
func (j *jobs) finish(key jobKey, err error) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case j.states[key].again:
		j.states[key] = jobState{Busy: true}
		return true
	case err != nil:
		j.states[key] = jobState{Failure: sentence(err.Error())}
	default:
		delete(j.states, key)
	}
	return false
}

// state tells of a failure once, since what caused it may be put right in other ways.
func (j *jobs) state(key jobKey) jobState {
	j.mu.Lock()
	defer j.mu.Unlock()
	state := j.states[key]
	if !state.Busy {
		delete(j.states, key)
	}
	return state
}

func (j *jobs) wait() { j.running.Wait() }
