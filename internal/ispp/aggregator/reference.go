package aggregator

import (
	"context"
	"strings"

	"github.com/lodge/lodge/internal/ispp/aggregator/gazetteer"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
	"github.com/lodge/lodge/internal/ispp/aggregator/vocabulary"
)

// reference is the small tables, as of a head. It is replaced whole, and never changed.
type reference struct {
	head       store.Head
	accounts   *accounts
	vocabulary *vocabulary.Vocabulary
	places     *gazetteer.Places
	// hasPositions is false until a gazetteer has been imported.
	hasPositions bool
}

func (r *reference) covers(head store.Head) bool {
	return r.head.Era == head.Era &&
		r.head.Accounts >= head.Accounts && r.head.Gazetteer >= head.Gazetteer && r.head.Vocabulary >= head.Vocabulary
}

// reload reads the tables that have moved on. Each is read after its number, so is at least that new.
func (r reference) reload(ctx context.Context, s *store.Store, head store.Head) (*reference, error) {
	if r.head.Accounts < head.Accounts {
		all, err := s.Accounts(ctx)
		if err != nil {
			return nil, err
		}
		r.accounts, r.head.Accounts = newAccounts(all), head.Accounts
	}
	if r.head.Vocabulary < head.Vocabulary {
		terms, err := s.Terms(ctx)
		if err != nil {
			return nil, err
		}
		r.vocabulary, r.head.Vocabulary = vocabulary.New(terms), head.Vocabulary
	}
	if r.head.Gazetteer < head.Gazetteer {
		places, err := s.Places(ctx)
		if err != nil {
			return nil, err
		}
		if r.hasPositions, err = s.HasPositions(ctx); err != nil {
			return nil, err
		}
		r.places, r.head.Gazetteer = gazetteer.NewPlaces(places), head.Gazetteer
	}
	return &r, nil
}

// accounts finds sources by code, whatever its case, and keys by the hash of their secret.
type accounts struct {
	sources []*store.Account
	byCode  map[string]*store.Account
	keys    map[string]bool
}

func newAccounts(all []store.Account) *accounts {
	a := &accounts{byCode: map[string]*store.Account{}, keys: map[string]bool{}}
	for i, account := range all {
		if account.Role == store.RoleSource {
			a.sources, a.byCode[strings.ToLower(account.Name)] = append(a.sources, &all[i]), &all[i]
		} else if account.SecretHash != nil {
			a.keys[string(account.SecretHash)] = true
		}
	}
	return a
}

// source returns nil if there is none.
func (a *accounts) source(code string) *store.Account { return a.byCode[strings.ToLower(code)] }
