package engine

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/record"
)

// Target names one field of one record, as a person would.
type Target struct {
	SID, Field string
	// KeyValues pick one of several children: each must be the value of one of its key fields.
	KeyValues []string
	// Ref names the record exactly, in place of KeyValues.
	Ref *record.Ref
}

func (t Target) table(schema record.Schema) (*record.Table, error) {
	for i := range schema {
		table := &schema[i]
		if slices.Contains(table.KeyFields, t.Field) {
			return nil, RequestErrorf("%s identifies the %s, so it cannot be overridden; correct it in the source", t.Field, table.Entity)
		}
		if slices.Contains(table.Fields, t.Field) {
			return table, nil
		}
	}
	return nil, RequestErrorf("there is no field %q; `lodge plan --all --json` shows their names", t.Field)
}

// pick returns the index of the one reference that the target names.
func (t Target) pick(table *record.Table, refs []record.Ref, what string) (int, error) {
	var found []int
	var keys []string
	for i, ref := range refs {
		if t.Ref != nil && ref != *t.Ref {
			continue
		}
		values := slices.Sorted(maps.Values(table.KeyValues(ref.Key)))
		if ref.SID == t.SID && ref.Entity == table.Entity && !slices.ContainsFunc(t.KeyValues, func(v string) bool { return !slices.Contains(values, v) }) {
			found, keys = append(found, i), append(keys, strings.Join(values, ", "))
		}
	}
	switch len(found) {
	case 0:
		return 0, RequestErrorf("%s has no such %s %s; check the SID, and any --period or --key", t.SID, table.Entity, what)
	case 1:
		return found[0], nil
	}
	return 0, RequestErrorf("%s has more than one %s %s; pick one with --key and a value that only it has: %s", t.SID, table.Entity, what, strings.Join(keys, "; "))
}

// Override reports a value in place of the source's from now on. It refuses one that is not valid.
func (e *Engine) Override(ctx context.Context, period record.Period, target Target, value, reason, by string) (record.Override, error) {
	override := record.Override{Field: target.Field, Reason: reason, By: by}
	table, err := target.table(e.Return.Schema())
	if err != nil {
		return override, err
	}
	if override.Value, err = e.Return.Normalise(table.Entity, target.Field, value); err != nil {
		return override, RequestError(err.Error())
	}
	extract, err := e.readSource(ctx, period)
	if err != nil {
		return override, err
	}
	refs := make([]record.Ref, len(extract.Records))
	for i := range refs {
		refs[i] = extract.Records[i].Ref
	}
	i, err := target.pick(table, refs, "in the source")
	if err != nil {
		return override, err
	}
	extract.Records = extract.Records[i : i+1]
	r := &extract.Records[0]
	override.Ref, override.Derived = r.Ref, r.Values[target.Field]

	others, err := e.Ledger.Overrides(ctx)
	if err != nil {
		return override, err
	}
	others = slices.DeleteFunc(others, func(o record.Override) bool { return o.Ref == override.Ref && o.Field == override.Field })
	applyOverrides(e.Return.Schema(), &extract, append(others, override))
	if err := e.validate(ctx, nil, &extract); err != nil {
		return override, err
	}
	for _, problem := range extract.Records[0].Problems {
		if problem.Field == target.Field && problem.Severity == record.SeverityError {
			return override, RequestErrorf("the override was not set: %s", strings.TrimPrefix(problem.Message, r.Origin+": "))
		}
	}
	return override, e.Ledger.SetOverride(ctx, override)
}

// RemoveOverride goes back to reporting the source's value. It reports whether there was an override.
func (e *Engine) RemoveOverride(ctx context.Context, target Target, by string) (bool, error) {
	table, err := target.table(e.Return.Schema())
	if err != nil {
		return false, err
	}
	overrides, err := e.Ledger.Overrides(ctx)
	if err != nil {
		return false, err
	}
	var refs []record.Ref
	for _, o := range overrides {
		if o.SID == target.SID && o.Field == target.Field {
			refs = append(refs, o.Ref)
		}
	}
	if len(refs) == 0 {
		return false, nil
	}
	i, err := target.pick(table, refs, "with that override")
	if err != nil {
		return false, err
	}
	return true, e.Ledger.SetOverride(ctx, record.Override{Ref: refs[i], Field: target.Field, Removed: true, By: by})
}

func applyOverrides(schema record.Schema, extract *record.Extract, overrides []record.Override) {
	recordsOf := make(map[string][]*record.Record, len(overrides))
	for _, o := range overrides {
		recordsOf[o.SID] = nil
	}
	for i := range extract.Records {
		if r := &extract.Records[i]; mapHas(recordsOf, r.SID) {
			recordsOf[r.SID] = append(recordsOf[r.SID], r)
		}
	}
	var orphans []record.Override
	for _, o := range overrides {
		if i := slices.IndexFunc(recordsOf[o.SID], func(r *record.Record) bool { return r.Ref == o.Ref }); i >= 0 {
			o.Apply(recordsOf[o.SID][i])
		} else {
			orphans = append(orphans, o)
		}
	}
	// An override follows a child whose key has been corrected, as the register's ID for it does.
	for _, o := range orphans {
		table := schema.Table(o.Entity)
		alike := slices.DeleteFunc(slices.Clone(recordsOf[o.SID]), func(r *record.Record) bool {
			return r.Entity != o.Entity || mapHas(r.Derived, o.Field) ||
				!table.Resembles(o.Key, r.Values) && (table.PeriodField != "" || r.Values[o.Field] != o.Derived)
		})
		for _, r := range alike {
			if len(alike) == 1 || table.Resembles(o.Key, r.Values) {
				o.Apply(r)
			}
		}
	}
}

func mapHas[M ~map[string]V, V any](m M, key string) bool {
	_, ok := m[key]
	return ok
}
