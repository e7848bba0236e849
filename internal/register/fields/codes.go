package fields

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/rules"
)

// countryGB is a nationality but not a country. Register overlooks it on a degree with an institution.
const countryGB = "GB"

// codeLists holds the coded fields of each entity.
type codeLists map[record.Entity][]codedField

type codedField struct {
	name string
	*codeList
}

type codeList struct {
	// codes maps each accepted spelling to its code: the code itself and, where no other
	// code shares them, its shorter forms without leading zeros. A shared form maps to "".
	codes map[string]string
	// complete is whether a code outside the list is known to be wrong.
	complete bool
	// advice is the next step for a code outside it.
	advice string
}

// newCodeLists falls back on the built-in lists to restore zeros, so that a plan made
// without Register's lists does not show route 9 as an amendment of route 09.
func newCodeLists(published *rules.CodeLists) codeLists {
	all, byName := codeLists{}, map[string]*codeList{}
	for _, table := range Schema {
		for _, f := range fieldsOf(table.Entity) {
			if f.list == "" {
				continue
			}
			if byName[f.list] == nil {
				byName[f.list] = newCodeList(f.list, cmp.Or(published, rules.BuiltinCodeLists()).Entries(f.list), published != nil)
			}
			all[table.Entity] = append(all[table.Entity], codedField{f.name, byName[f.list]})
		}
	}
	return all
}

func newCodeList(name string, entries []rules.Entry, published bool) *codeList {
	const mostListed = 16
	list := &codeList{codes: make(map[string]string, len(entries)), complete: published && len(entries) > 0}
	for _, entry := range entries {
		for short := entry.Code; len(short) > 1 && short[0] == '0'; {
			short = short[1:]
			if _, shared := list.codes[short]; shared {
				list.codes[short] = ""
			} else {
				list.codes[short] = entry.Code
			}
		}
	}
	codes := make([]string, len(entries))
	for i, entry := range entries {
		list.codes[entry.Code], codes[i] = entry.Code, entry.Code
	}
	list.advice = "use one of " + strings.Join(codes, ", ")
	if len(codes) > mostListed {
		list.advice = "look it up in the " + name + " list of Register's reference data"
	}
	return list
}

// check restores a record's codes, and refuses every unknown one. Register itself says nothing
// of an unknown disability or institution, and drops an unknown grade on a non-UK degree.
func (lists codeLists) check(rec *record.Record) {
	for _, f := range lists[rec.Entity] {
		value := rec.Values[f.name]
		if value == "" {
			continue
		}
		switch code := f.codes[value]; {
		case code == value:
		case code != "":
			rec.Values[f.name] = code
		case !f.complete:
		case f.name == "country" && value == countryGB:
			if rec.Values["institution"] == "" {
				addError(rec, codeUnknownCode, f.name, `country is "GB", which is not in Register's list of countries; leave it empty for a UK degree`)
			}
		default:
			addError(rec, codeUnknownCode, f.name, fmt.Sprintf("%s is %q, which is not one of Register's codes; %s", f.name, value, f.advice))
		}
	}
}
