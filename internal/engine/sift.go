package engine

import (
	"context"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lodge/lodge/internal/compare"
	"github.com/lodge/lodge/internal/record"
)

// A Divider is a return that can give its extract in parts, each with all the records of some subjects.
type Divider interface {
	// ExtractInParts returns an extract with no records, and the functions that make them.
	ExtractInParts(ctx context.Context, period record.Period) (record.Extract, []func() []record.Record, error)
}

// PreviewDifferences is an offline Preview that leaves out subjects who are just as they were
// submitted, but for their counts. It holds neither their records nor their submitted data.
func (e *Engine) PreviewDifferences(ctx context.Context, request record.Request) (Preview, error) {
	divider, ok := e.Return.(Divider)
	if !ok || request.NoCompare || len(request.SIDs) > 0 {
		return e.Preview(ctx, request, true)
	}
	s := &survey{}
	sieve := sieve{Engine: e}
	var whole record.Extract
	var parts []func() []record.Record
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return e.reading(groupCtx, func() (err error) {
			whole, parts, err = divider.ExtractInParts(groupCtx, request.Period)
			return err
		})
	})
	group.Go(func() (err error) {
		if s.Situation, s.proposals, err = e.Ledger.Circumstances(groupCtx, request); err != nil {
			return err
		}
		return sieve.load(groupCtx, s.Situation)
	})
	if err := group.Wait(); err != nil {
		return Preview{}, err
	}

	sifted := make([]siftedPart, len(parts))
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, part := range parts {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				sifted[i], err = sieve.sift(record.Extract{Records: part(), Sourced: whole.Sourced})
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Preview{}, err
	}

	unchanged := map[record.Entity]int{}
	s.LeftOut = map[record.Entity]int{}
	for _, part := range sifted {
		whole.Records = append(whole.Records, part.Records...)
		for _, notice := range part.Notices {
			if !slices.Contains(whole.Notices, notice) {
				whole.Notices = append(whole.Notices, notice)
			}
		}
		for _, sid := range part.same {
			delete(sieve.digests, sid)
		}
		for entity, n := range part.unchanged {
			unchanged[entity] += n
			s.LeftOut[entity] += part.inPeriod[entity]
		}
	}
	var err error
	if s.Submitted, err = e.Ledger.Submitted(ctx, slices.AppendSeq([]string{}, maps.Keys(sieve.digests)), sieve.through); err != nil {
		return Preview{}, err
	}
	s.Offline, s.notices = true, whole.Notices
	s.Subjects = compare.Subjects(e.Return.Schema(), whole, s.Submitted, request)
	plan := e.planCarrying(s)
	for entity, n := range unchanged {
		plan.Counts[entity][record.StatusUnchanged] += n
	}
	return Preview{Plan: plan}, nil
}

// A sieve has what is needed to tell which subjects are as they were submitted.
type sieve struct {
	*Engine
	situation *record.Situation
	overrides []record.Override
	reference []byte
	// digests has every subject with submitted data, as it was at the version numbered through.
	digests map[string]*record.Digest
	through int64
}

func (s *sieve) load(ctx context.Context, situation *record.Situation) (err error) {
	s.situation = situation
	if s.overrides, err = s.Ledger.Overrides(ctx); err != nil {
		return err
	}
	if s.reference, err = s.Ledger.Reference(ctx); err != nil {
		return err
	}
	s.digests, s.through, err = s.Ledger.Digests(ctx)
	return err
}

// A siftedPart has the records of subjects that may differ. Of the same ones it has only counts.
type siftedPart struct {
	record.Extract
	same                []string
	unchanged, inPeriod map[record.Entity]int
}

func (s *sieve) sift(extract record.Extract) (siftedPart, error) {
	schema := s.Return.Schema()
	dropForgotten(&extract, s.situation.Forgotten)
	applyOverrides(schema, &extract, s.overrides)
	if err := s.Return.Validate(&extract, s.reference); err != nil {
		return siftedPart{}, err
	}
	sums, notable := map[string]record.Digest{}, map[string]bool{}
	for i := range extract.Records {
		r := &extract.Records[i]
		sums[r.SID] += record.DigestOf(r.Ref, r.Values, schema.Table(r.Entity).Hints...)
		if len(r.Problems) > 0 || s.situation.Later[r.SID] {
			notable[r.SID] = true
		}
	}

	part := siftedPart{unchanged: map[record.Entity]int{}, inPeriod: map[record.Entity]int{}}
	part.Notices = extract.Notices
	for sid, sum := range sums {
		if submitted := s.digests[sid]; submitted != nil && *submitted == sum && !notable[sid] {
			part.same = append(part.same, sid)
		} else {
			notable[sid] = true
		}
	}
	for _, r := range extract.Records {
		if notable[r.SID] {
			part.Records = append(part.Records, r)
			continue
		}
		part.unchanged[r.Entity]++
		if field := schema.Table(r.Entity).PeriodField; field != "" && s.situation.Period.Contains(r.Values[field]) {
			part.inPeriod[r.Entity]++
		}
	}
	return part, nil
}
