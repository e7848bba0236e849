package fields

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/extract"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/rules"
)

// countryGB is a nationality but not a country. Register overlooks it on a degree with an institution.
const countryGB = "GB"

// codeLists holds the coded fields of each entity.
type codeLists map[record.Entity][]codedField

type codedField struct {
	name string
	list *CodeList
	// complete is whether a code outside the list is known to be wrong.
	complete bool
}

// newCodeLists falls back on the built-in lists to restore zeros and read labels, so that a plan
// made without Register's lists does not show route 9 as an amendment of route 09.
func newCodeLists(published *rules.CodeLists) codeLists {
	all, byName := codeLists{}, map[string]*CodeList{}
	for _, table := range Schema {
		for _, f := range fieldsOf(table.Entity) {
			if f.list == "" {
				continue
			}
			if byName[f.list] == nil {
				byName[f.list] = NewCodeList(f.list, cmp.Or(published, rules.BuiltinCodeLists()))
			}
			list := byName[f.list]
			all[table.Entity] = append(all[table.Entity], codedField{f.name, list, published != nil && len(list.Entries) > 0})
		}
	}
	return all
}

// check turns a record's labels and shortened codes into codes, and refuses every unknown one. Register
// itself says nothing of an unknown disability or institution, and drops an unknown grade on a non-UK degree.
func (lists codeLists) check(rec *record.Record) {
	for _, f := range lists[rec.Entity] {
		value := rec.Values[f.name]
		if value == "" {
			continue
		}
		if i := slices.IndexFunc(rec.Problems, func(p record.Problem) bool { return p.Code == extract.CodeUnmapped && p.Field == f.name }); i >= 0 {
			f.settleUnmapped(rec, i)
			continue
		}
		switch code := f.list.Resolve(value); {
		case code != "":
			rec.Values[f.name] = code
		case !f.complete:
		case f.name == "country" && value == countryGB:
			if rec.Values["institution"] == "" {
				addError(rec, codeUnknownCode, f.name, `country is "GB", which is not in Register's list of countries; leave it empty for a UK degree`)
			}
		default:
			addError(rec, codeUnknownCode, f.name, fmt.Sprintf("%s is %q, which is not one of Register's codes; map it under codes in the settings, or correct it in the source. %s",
				f.name, value, f.list.advice(value)))
		}
	}
}

// settleUnmapped finishes a problem raised before Register's lists were to hand. A label needs no
// mapping, since unlike a code it cannot mean one thing to the university and another to Register.
func (f codedField) settleUnmapped(rec *record.Record, problem int) {
	value := rec.Values[f.name]
	if code := f.list.Labelled(value); code != "" {
		rec.Values[f.name], rec.Problems = code, slices.Delete(rec.Problems, problem, problem+1)
		return
	}
	if p, advice := &rec.Problems[problem], f.list.advice(value); len(f.list.Entries) > 0 && !strings.HasSuffix(p.Message, advice) {
		p.Message += ". " + advice
	}
}
