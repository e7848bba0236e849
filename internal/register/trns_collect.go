package register

import (
	"context"
	"maps"
	"net/url"
	"slices"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/rules"
)

// fewTrainees is the most that are asked for one by one. A list of all who have a TRN takes about
// as many requests at a large provider, and is far more work for Register.
const fewTrainees = 5

// Collect implements engine.Collector. Most looks find nothing new, and cost one short list for
// each start cycle: of those who still have no TRN.
func (s *session) Collect(ctx context.Context, awaiting []record.Version) ([]*record.Remote, error) {
	byCycle := map[int][]string{}
	for _, version := range awaiting {
		cycle, _ := rules.StartCycle(version.Echo) // with none, they are in no list, and are asked for by ID
		byCycle[cycle] = append(byCycle[cycle], version.RemoteID)
	}
	var seen trainees
	for _, cycle := range slices.Sorted(maps.Keys(byCycle)) {
		unseen := byCycle[cycle]
		for _, list := range []struct {
			hasTRN    string
			worthFrom int
		}{{"false", 2}, {"true", fewTrainees + 1}} {
			if len(unseen) < list.worthFrom {
				continue
			}
			listed, err := s.listWhere(ctx, cycle, url.Values{"has_trn": {list.hasTRN}})
			if err != nil {
				return nil, err
			}
			seen.add(listed...)
			unseen = slices.DeleteFunc(unseen, seen.has)
		}
		// More than a few are left only if they have moved or gone, which the next run finds out.
		for _, id := range unseen[:min(len(unseen), fewTrainees)] {
			trainee, err := s.Read(ctx, id)
			if err != nil {
				return nil, err
			}
			if trainee != nil {
				seen.add(trainee)
			}
		}
	}
	return seen.list, nil
}
